package resources

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
)

// Values are the settings of an installation that bear on its certificates.
type Values struct {
	// Scheme is empty until Linkerd is installed.
	Scheme                     Scheme
	ClusterDomain, TrustDomain string
	// LeafLifetime includes the allowance for clock skew.
	LeafLifetime time.Duration
	anchors      string
}

// ReadValues returns Linkerd's defaults for a missing ConfigMap.
func ReadValues(configMap *corev1.ConfigMap) (Values, error) {
	var stored struct {
		ClusterDomain string `yaml:"clusterDomain"`
		TrustDomain   string `yaml:"identityTrustDomain"`
		Anchors       string `yaml:"identityTrustAnchorsPEM"`
		Identity      struct {
			Issuer struct {
				Scheme   Scheme `yaml:"scheme"`
				Lifetime string `yaml:"issuanceLifetime"`
				Skew     string `yaml:"clockSkewAllowance"`
			} `yaml:"issuer"`
		} `yaml:"identity"`
	}
	if configMap != nil {
		if err := yaml.Unmarshal([]byte(configMap.Data[linkerd.ValuesKey]), &stored); err != nil {
			return Values{}, corrupt("ConfigMap", configMap, linkerd.ValuesKey, err)
		}
	}
	issuer := stored.Identity.Issuer
	if !slices.Contains([]Scheme{"", LinkerdScheme, KubernetesScheme}, issuer.Scheme) {
		return Values{}, corrupt("ConfigMap", configMap, linkerd.ValuesKey, fmt.Errorf("identity.issuer.scheme %.40q is unknown", issuer.Scheme))
	}
	domain := cmp.Or(stored.ClusterDomain, "cluster.local")
	return Values{
		Scheme: issuer.Scheme, ClusterDomain: domain, TrustDomain: cmp.Or(stored.TrustDomain, domain), anchors: stored.Anchors,
		LeafLifetime: durationOr(issuer.Lifetime, 24*time.Hour) + durationOr(issuer.Skew, 20*time.Second),
	}, nil
}

func durationOr(text string, fallback time.Duration) time.Duration {
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d
	}
	return fallback
}

// Lag reports whether the values name other anchors than the bundle, which `linkerd check` would then judge the issuer by.
func (v Values) Lag(bundle pki.Certificates) bool {
	if v.anchors == "" && v.Scheme != LinkerdScheme {
		return false
	}
	named, _ := pki.ParseCertificates([]byte(v.anchors)) // What cannot be read names none.
	return string(named.PEM()) != string(bundle.PEM())
}

// MakeValues returns the ConfigMap with the anchors changed, and nothing else.
func MakeValues(stored *corev1.ConfigMap, bundle pki.Certificates) (*corev1.ConfigMap, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(stored.Data[linkerd.ValuesKey]), &document); err != nil {
		return nil, err
	}
	fields, value := document.Content[0], &yaml.Node{}
	value.SetString(string(bundle.PEM()))
	at := 0
	for at < len(fields.Content) && fields.Content[at].Value != linkerd.AnchorsValue {
		at += 2
	}
	fields.Content = slices.Replace(fields.Content, at, min(at+2, len(fields.Content)), &yaml.Node{Kind: yaml.ScalarNode, Value: linkerd.AnchorsValue}, value)
	text, err := yaml.Marshal(&document)
	if err != nil {
		return nil, err
	}
	configMap := stored.DeepCopy()
	configMap.Data[linkerd.ValuesKey] = string(text)
	return configMap, nil
}
