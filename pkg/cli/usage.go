package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/spelling"
)

const helpWidth = 120

// addSections adds flags that help shows under titles, after the command's own.
func addSections(cmd *cobra.Command, sections []flags.Section) {
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.SortFlags, cmd.Flags().SortFlags = false, false
	own.AddFlagSet(cmd.Flags())
	for _, section := range sections {
		cmd.Flags().AddFlagSet(section.Flags)
	}
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		var usage strings.Builder
		fmt.Fprintf(&usage, "Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
		for _, section := range slices.Insert(sections, 0, flags.Section{Title: "Flags", Flags: own}) {
			if section.Flags.HasAvailableFlags() {
				fmt.Fprintf(&usage, "\n%s:\n%s", section.Title, section.Flags.FlagUsagesWrapped(helpWidth))
			}
		}
		_, err := fmt.Fprint(cmd.OutOrStderr(), usage.String())
		return err
	})
}

func suggestFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if meant, near := spelling.Closest(unknown.GetSpecifiedName(), slices.Values(names)); near {
			return fmt.Errorf("%w; did you mean --%s?", err, meant)
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// noPaths refuses arguments, which are most likely paths that a shell expanded or that lack their flag.
func noPaths(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no argument %q; give each file or folder its own -f", cmd.CommandPath(), args[0])
	}
	return nil
}

// format is the value of -o.
type format struct {
	chosen  string
	choices []string
}

// addFormat adds -o. The first choice is the default.
func addFormat(cmd *cobra.Command, choices ...string) *format {
	f := &format{choices[0], choices}
	cmd.Flags().VarP(f, "output", "o", "Form of the output.")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	return f
}

func (f *format) Type() string   { return strings.Join(f.choices, "|") }
func (f *format) String() string { return f.chosen }

func (f *format) Set(text string) error {
	if !slices.Contains(f.choices, text) {
		return errors.New("choose one of " + strings.Join(f.choices, ", "))
	}
	f.chosen = text
	return nil
}

func writeJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
