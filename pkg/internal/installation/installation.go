// Package installation takes stock of an ingress-nginx installation, from files
// or from a cluster, and translates it as Lintel would. It only ever reads.
package installation

import (
	"context"
	"fmt"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/translators"
)

// Options narrow down what is read.
type Options struct {
	// Controller is the NAME or NAMESPACE/NAME of the one controller to look at.
	Controller string
	// Overrides are arguments that count as if they followed each controller's own.
	Overrides []string
}

// Installation is some objects and the controllers that serve them.
type Installation struct {
	// Origin says where the objects came from, such as "3 files".
	Origin string
	Source translate.Source
	// Controllers is never empty.
	Controllers []*Controller
	// Problems are mistakes in the files, and gaps in what could be read.
	Problems []manifest.Located

	// files is nil for a cluster, and fetch for files.
	files *manifest.Set
	fetch func(context.Context, []translate.Key) error
}

// Locate adds a finding's file and line, where there is one.
func (in *Installation) Locate(f finding.Finding) manifest.Located {
	for _, c := range in.Controllers {
		if c.Object == f.Object {
			return manifest.Located{Finding: f, Place: c.PlaceOf(string(f.Field))}
		}
	}
	if in.files == nil {
		return manifest.Located{Finding: f}
	}
	return in.files.Locate(f)
}

func (in *Installation) remark(severity finding.Severity, message string) {
	in.Problems = append(in.Problems, manifest.Located{Finding: finding.Finding{Severity: severity, Message: message}})
}

// findControllers picks the controllers out of the workloads. configMaps are the candidates for settings, should there be none.
func (in *Installation) findControllers(workloads []manifest.Workload, configMaps []translate.Key, options Options) error {
	var all []*Controller
	for _, workload := range workloads {
		if c := recognise(workload, options.Overrides); c != nil {
			all = append(all, c)
			if options.Controller == "" || options.Controller == c.Object.Name || options.Controller == c.name() {
				in.Controllers = append(in.Controllers, c)
			}
		}
	}
	switch {
	case len(in.Controllers) > 0:
		return nil
	case options.Controller != "" && len(all) > 0:
		return fmt.Errorf("--controller %s matches none of the controllers in %s: %s", options.Controller, in.Origin, names(all))
	case options.Controller != "":
		return fmt.Errorf("--controller %s: there is no ingress-nginx controller in %s", options.Controller, in.Origin)
	}
	c := &Controller{}
	c.configure(nil, options.Overrides)
	in.Controllers = []*Controller{c}
	settings := &c.Config.Translate.ConfigMap
	if usual, found := flags.UsualConfigMap(configMaps); found && settings.Name == "" {
		settings.Namespace, settings.Name = usual.Namespace, usual.Name
	}
	return nil
}

func (c *Controller) name() string { return c.Object.Namespace + "/" + c.Object.Name }

func names(controllers []*Controller) string {
	var list []string
	for _, c := range controllers {
		list = append(list, c.name())
	}
	return strings.Join(list, ", ")
}

// Translation is what Lintel would make of one controller's objects.
type Translation struct {
	*translate.Engine
	Installation *Installation
	Options      translate.Options
	// Entries is the whole model, in no order.
	Entries []model.Entry
}

// Translate runs the real translator with a controller's flags.
func (in *Installation) Translate(ctx context.Context, c *Controller) (*Translation, error) {
	engine := translate.NewEngine(in.Source, c.Config.Translate, translators.All()...)
	entries := map[model.Key]model.Entry{}
	for result := engine.Update(); ; result = engine.Update(result.Referenced...) {
		for _, key := range result.Delta.Delete {
			delete(entries, key)
		}
		for _, entry := range result.Delta.Put {
			entries[entry.Key] = entry
		}
		if !result.Pending || len(result.Referenced) == 0 {
			break
		}
		if err := in.fetch(ctx, result.Referenced); err != nil {
			return nil, err
		}
	}
	translation := &Translation{Engine: engine, Installation: in, Options: c.Config.Translate}
	for _, entry := range entries {
		translation.Entries = append(translation.Entries, entry)
	}
	return translation, nil
}

// Survey returns the findings and the claimed objects of Translate, which for files takes less time.
func (in *Installation) Survey(ctx context.Context, c *Controller) (findings []finding.Finding, claimed []translate.Key, err error) {
	if in.FromFiles() {
		findings, claimed = translate.Survey(in.Source, c.Config.Translate, translators.All()...)
		return findings, claimed, nil
	}
	translation, err := in.Translate(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	return translation.AllFindings(), translation.Claimed(), nil
}

// TranslateSole is Translate for commands that speak of one controller.
func (in *Installation) TranslateSole(ctx context.Context) (*Translation, error) {
	if len(in.Controllers) > 1 {
		return nil, fmt.Errorf("there are several controllers in %s; choose one with --controller: %s", in.Origin, names(in.Controllers))
	}
	return in.Translate(ctx, in.Controllers[0])
}
