package flags

import "github.com/spf13/pflag"

// RegisterTranslation is Register for a program that judges objects but does not serve them.
// It declares only the sections that bear on translation.
func (c *Config) RegisterTranslation(fs *pflag.FlagSet) {
	c.declareScope(fs)
	c.declareSettings(fs)
	c.declareTenancy(fs)
	c.declareListeners(fs)
	c.declareMetrics(fs)
}
