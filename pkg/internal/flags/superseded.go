package flags

import (
	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/internal/finding"
)

// Lintel's way, for each family of flags that concern only ingress-nginx's own process.
const (
	noNginx   = "Lintel runs no nginx beside itself"
	noReload  = "Lintel applies each change at once, with no reload"
	webhook   = "Lintel's webhook is a Deployment of its own, which manages its certificate"
	geoIP     = "Lintel downloads no GeoIP databases, but reads them from --geoip-directory, where geoipupdate can keep them"
	logging   = "Lintel logs to standard error, at the level and in the format that config-logging sets"
	keepState = "Lintel never clears a status when it exits"
)

// insteadAnnotation holds what Lintel does in place of a superseded flag.
const insteadAnnotation = "lintel.dev/instead"

// declareSuperseded keeps ingress-nginx's types, so that its arguments parse as they did.
func declareSuperseded(all *pflag.FlagSet) {
	family := func(instead string, declare func(fs *pflag.FlagSet)) {
		fs := pflag.NewFlagSet("", pflag.ContinueOnError)
		declare(fs)
		fs.VisitAll(func(flag *pflag.Flag) {
			flag.Hidden, flag.Annotations = true, map[string][]string{insteadAnnotation: {instead}}
			all.AddFlag(flag)
		})
	}
	family(noNginx, func(fs *pflag.FlagSet) {
		fs.Int("default-server-port", 8181, "Port of nginx's own 404 server.")
		fs.Int("health-check-timeout", 10, "Seconds that a probe waited for nginx.")
		fs.String("internal-logger-address", "127.0.0.1:11514", "Relay for nginx's logs in the chroot image.")
		fs.Int("monitor-max-batch-size", 10000, "Samples that nginx held for the controller.")
		fs.Int("ssl-passthrough-proxy-port", 442, "Port between the SNI reader and nginx.")
		fs.Int("status-port", 10246, "Port through which nginx was configured.")
		fs.Int("stream-port", 10247, "Port through which TCP and UDP endpoints were configured.")
	})
	family(noReload, func(fs *pflag.FlagSet) {
		fs.Int("dynamic-configuration-retries", 15, "Attempts to hand endpoints to nginx.")
		fs.Duration("sync-period", 0, "Period at which cached objects were replayed.")
		fs.Float32("sync-rate-limit", 0.3, "Most reloads in a second.")
	})
	family(keepState, func(fs *pflag.FlagSet) {
		fs.Bool("update-status-on-shutdown", true, "The last pod emptied every status as it stopped.")
	})
	family(webhook, func(fs *pflag.FlagSet) {
		fs.String("validating-webhook", "", "Address of the built-in admission webhook.")
		fs.String("validating-webhook-certificate", "", "Certificate file of that webhook.")
		fs.String("validating-webhook-key", "", "Key file of that webhook.")
		fs.Bool("disable-full-test", false, "That webhook rendered only the submitted Ingress.")
	})
	family(geoIP, func(fs *pflag.FlagSet) {
		fs.Var(credential{}, "maxmind-license-key", "Key for downloading GeoIP databases.")
		fs.Var(credential{}, "maxmind-mirror", "Another URL to download them from.")
		fs.Int("maxmind-retries-count", 1, "Attempts to download them.")
		fs.Duration("maxmind-retries-timeout", 0, "First pause between those attempts.")
	})
	family(logging, declareKlog)
}

func declareKlog(fs *pflag.FlagSet) {
	fs.Bool("add_dir_header", false, "Source directories in log lines.")
	fs.Bool("alsologtostderr", false, "Logged to standard error as well as to files.")
	fs.String("alsologtostderrthreshold", "INFO", "Least severity logged to both.")
	fs.Bool("legacy_stderr_threshold_behavior", true, "Ignored stderrthreshold unless logging to files.")
	fs.String("log_backtrace_at", "", "Line of ingress-nginx's source that logged a stack.")
	fs.String("log_dir", "", "Directory of log files.")
	fs.String("log_file", "", "Log file.")
	fs.Uint64("log_file_max_size", 1800, "Size of that file, in MB.")
	fs.Bool("logtostderr", true, "Logged to standard error in place of files.")
	fs.Bool("one_output", false, "Wrote each line to one file only.")
	fs.Bool("skip_headers", false, "No prefix on log lines.")
	fs.Bool("skip_log_headers", false, "No banner in log files.")
	fs.String("stderrthreshold", "ERROR", "Least severity on standard error when logging to files.")
	fs.String("vmodule", "", "Verbosity by file of ingress-nginx's source.")
}

// Object stands for a flag in findings.
func Object(name string) finding.Object { return finding.Object{Kind: "Flag", Name: "--" + name} }

// Notes returns a finding for each superseded flag that was given.
func Notes(fs *pflag.FlagSet) []finding.Finding {
	var notes []finding.Finding
	fs.VisitAll(func(flag *pflag.Flag) {
		instead, superseded := flag.Annotations[insteadAnnotation]
		if !superseded || !flag.Changed {
			return
		}
		note := finding.Finding{Object: Object(flag.Name), Severity: finding.Note, Message: "not needed: " + instead[0]}
		if (flag.Value == credential{}) { // Requests can tell when these downloads stop.
			note.Severity, note.Differs, note.Message = finding.Warning, true, geoIP
			note.Fix = "mount the databases there in the proxy's pods"
		}
		notes = append(notes, note)
	})
	return notes
}
