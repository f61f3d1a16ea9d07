package installation

import (
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/manifest"
)

// Controller is one ingress-nginx, as its Deployment or DaemonSet describes it.
type Controller struct {
	// Workload is zero where none was found, and the defaults stand in.
	manifest.Workload
	// Version comes from the image's tag, and may be empty.
	Version  string
	Config   *flags.Config
	Findings []finding.Finding
}

const program = "nginx-ingress-controller"

var (
	controllerImage = regexp.MustCompile(`(ingress-nginx[/-]controller(-chroot)?|` + program + `)([:@]|$)`)
	imageVersion    = regexp.MustCompile(`:(?:nginx-)?(v?\d+\.\d+\.\d+)`)
	reference       = regexp.MustCompile(`\$\$|\$\([^)]+\)`)
)

// recognise returns the workload's controller, or nil if it runs none.
func recognise(workload manifest.Workload, overrides []string) *Controller {
	for _, container := range workload.Containers {
		args := slices.Concat(container.Command, container.Args)
		at := slices.IndexFunc(args, func(arg string) bool { return path.Base(arg) == program })
		if at < 0 && !controllerImage.MatchString(container.Image) {
			continue
		}
		c := &Controller{Workload: workload}
		if tag := imageVersion.FindStringSubmatch(container.Image); tag != nil {
			c.Version = tag[1]
		}
		c.configure(expand(args[at+1:], container.Env, workload.Object.Namespace), overrides)
		return c
	}
	return nil
}

// expand replaces $(NAME) as the kubelet does, as far as the manifest tells.
func expand(args []string, env []corev1.EnvVar, namespace string) []string {
	values := map[string]string{"$$": "$"}
	for _, variable := range env {
		if from := variable.ValueFrom; from == nil && variable.Value != "" {
			values["$("+variable.Name+")"] = variable.Value
		} else if from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace" {
			values["$("+variable.Name+")"] = namespace
		}
	}
	expanded := make([]string, len(args))
	for i, arg := range args {
		expanded[i] = reference.ReplaceAllStringFunc(arg, func(name string) string {
			if value, known := values[name]; known {
				return value
			}
			return name
		})
	}
	return expanded
}

// configure reads the controller's arguments, and then the user's. One bad argument does not hide the rest.
func (c *Controller) configure(args, overrides []string) {
	c.Config = flags.Defaults()
	fs := pflag.NewFlagSet(program, pflag.ContinueOnError)
	fs.SetOutput(io.Discard)
	fs.ParseErrorsAllowlist.UnknownFlags = true
	c.Config.Register(fs)
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); len(name) > 2 && strings.HasPrefix(name, "--") && fs.Lookup(name[2:]) == nil {
			c.refuse(name, "is not a flag of ingress-nginx 1.15, and Lintel does not start with it", "remove it")
		}
	}
	err := fs.ParseAll(slices.Concat(args, overrides), func(flag *pflag.Flag, value string) error {
		if err := fs.Set(flag.Name, value); err != nil {
			c.refuse("--"+flag.Name, err.Error(), "correct it")
		} else if unknown := reference.FindString(flag.Value.String()); unknown != "" {
			c.report("--"+flag.Name, finding.Finding{
				Severity: finding.Warning, Message: "holds " + unknown + ", whose value only the running pod knows",
				Fix: fmt.Sprintf("give --%s on this command line", flag.Name),
			})
		}
		return nil
	})
	for _, err := range []error{err, c.Config.Complete()} {
		if err != nil {
			c.refuse("", strings.ReplaceAll(err.Error(), "\n", "; "), "")
		}
	}
	for _, note := range flags.Notes(fs) {
		c.report(note.Object.Name, note)
	}
	if c.Object != (finding.Object{}) {
		c.adviseOnLeaving(fs)
	}
}

// adviseOnLeaving points out the traps in replacing this particular controller.
func (c *Controller) adviseOnLeaving(fs *pflag.FlagSet) {
	if clears, _ := fs.GetBool("update-status-on-shutdown"); clears && c.Config.Status.Update {
		c.report("--update-status-on-shutdown", finding.Finding{
			Severity: finding.Warning,
			Message:  "ingress-nginx's last pod empties the status of every Ingress as it stops, and external-dns then deletes their records",
			Fix:      "give it --update-status-on-shutdown=false before you scale it down",
		})
	}
	running, err := version.ParseGeneric(c.Version)
	if err != nil {
		return
	}
	changedIn := func(release, message, fix string) {
		if running.LessThan(version.MustParseGeneric(release)) {
			c.report("", finding.Finding{
				Severity: finding.Warning, Differs: true, Fix: fix,
				Message: fmt.Sprintf("runs %s, and the verdicts are against 1.15: since %s, %s", c.Version, release, message),
			})
		}
	}
	changedIn("1.9", "snippets are off by default", `to keep them, set allow-snippet-annotations: "true" in the ConfigMap`)
	changedIn("1.12", "metrics and references across namespaces are off by default, annotation values and path types are validated, and the risk level is High",
		"where you rely on an old default, set it: --enable-metrics, --enable-annotation-validation, allow-cross-namespace-resources, strict-validate-path-type, annotations-risk-level")
}

func (c *Controller) refuse(flag, message, fix string) {
	c.report(flag, finding.Finding{Severity: finding.Invalid, Effect: finding.Refused, Message: message, Fix: fix})
}

func (c *Controller) report(flag string, f finding.Finding) {
	f.Object, f.Field = c.Object, finding.Field(flag)
	c.Findings = append(c.Findings, f)
}
