package flags

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

const referenceIntro = `# Flags

<!-- Generated from pkg/internal/flags by hack/update-docs.sh. Do not edit. -->

The controller and ` + "`lintel serve`" + ` take every flag of ingress-nginx 1.15, so an existing argument list can stay as it is.
Flags marked † are Lintel's own. Each can also be set in the environment: ` + "`--http-port` is `LINTEL_HTTP_PORT`" + `.

The defaults below are the controller's. [The command line](../cli.md#serve) lists the few that ` + "`lintel serve`" + ` changes.
`

// Reference returns the manual's page of flags, in Markdown.
func Reference() string {
	var page strings.Builder
	page.WriteString(referenceIntro)
	for _, section := range Defaults().Sections() {
		fmt.Fprintf(&page, "\n## %s\n\n", section.Title)
		if section.Concerns == Nothing {
			writeSuperseded(&page, section.Flags)
			continue
		}
		page.WriteString("| Flag | Type | Default | Meaning |\n|---|---|---|---|\n")
		section.Flags.VisitAll(func(flag *pflag.Flag) { page.WriteString(row(flag) + "\n") })
	}
	return page.String()
}

func writeSuperseded(page *strings.Builder, superseded *pflag.FlagSet) {
	page.WriteString("These concern only how ingress-nginx's own process ran. Each yields a note that names Lintel's way.\n")
	var family string
	superseded.VisitAll(func(flag *pflag.Flag) {
		if instead := flag.Annotations[insteadAnnotation][0]; instead != family {
			family = instead
			fmt.Fprintf(page, "\n%s.\n\n| Flag | Type | Default | In ingress-nginx |\n|---|---|---|---|\n", family)
		}
		page.WriteString(row(flag) + "\n")
	})
}

func row(flag *pflag.Flag) string {
	name, shownDefault := "`--"+flag.Name+"`", ""
	if _, own := flag.Annotations[ownAnnotation]; own {
		name += " †"
	}
	if flag.DefValue != "" {
		shownDefault = "`" + flag.DefValue + "`"
	}
	escape := strings.NewReplacer("|", `\|`, "*", `\*`).Replace
	return fmt.Sprintf("| %s | %s | %s | %s |", name, escape(flag.Value.Type()), shownDefault, escape(flag.Usage))
}
