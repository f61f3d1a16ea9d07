// Package review answers admission requests with the translator's own findings.
// It has no side effects, and reads nothing but its Source.
package review

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/webhook"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
)

// Parser returns what is wrong with a ConfigMap, one fault to a line.
type Parser func(*corev1.ConfigMap) error

// Options configure a Reviewer.
type Options struct {
	Source    translate.Source
	Translate translate.Options
	// Namespace and Pod are the webhook's own.
	Namespace, Pod string
	// Parsers check the ConfigMaps of Namespace that translation does not read, by name.
	Parsers map[string]Parser
}

// Reviewer is safe for concurrent use.
type Reviewer struct {
	options Options
	metrics *metrics
	// slots bounds the translations in progress, and so their memory.
	slots chan struct{}
}

// New returns a Reviewer.
func New(options Options) *Reviewer {
	return &Reviewer{options: options, metrics: newMetrics(options), slots: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
}

// Admit refuses a write only if it gives an object of ours an invalid finding that the object did not have.
func (r *Reviewer) Admit(ctx context.Context, request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	start := time.Now()
	if !writesObject(request) {
		return &admissionv1.AdmissionResponse{Allowed: true}
	}
	object, old, err := decode(request)
	if err != nil {
		return undecodable(request, err)
	}
	// The removal of a finalizer is a part of a delete.
	if object == nil || object.GetDeletionTimestamp() != nil {
		return &admissionv1.AdmissionResponse{Allowed: true}
	}

	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
		return webhook.MakeErrorStatus("the caller gave up: %v", ctx.Err())
	}
	source := &countingSource{Source: r.options.Source, ingresses: map[translate.Key]bool{}}
	judging := time.Now()
	judgement := r.judge(ctx, source, object)
	faults, warnings := separate(judgement.Findings)
	if len(faults) > 0 && old != nil {
		var inherited []finding.Finding
		faults, inherited = sift(faults, r.judge(ctx, r.options.Source, old).Findings, object.GetAnnotations(), old.GetAnnotations())
		warnings = append(inherited, warnings...)
	}

	if _, isIngress := object.(*networkingv1.Ingress); isIngress && judgement.Ours {
		r.metrics.record(check{
			object: object, passed: len(faults) == 0, start: start, judging: judging, bytes: judgement.Bytes,
			tested: 1 + len(source.ingresses), known: len(r.options.Source.Keys(translate.Ingress)),
		})
	}
	return respond(faults, warnings)
}

func writesObject(request *admissionv1.AdmissionRequest) bool {
	return (request.Operation == admissionv1.Create || request.Operation == admissionv1.Update) && request.SubResource == ""
}

// undecodable refuses an object, unless it is being deleted or was stored with the same fault.
func undecodable(request *admissionv1.AdmissionRequest, fault error) *admissionv1.AdmissionResponse {
	message := fmt.Sprintf("cannot decode the %s: %v", request.Kind.Kind, fault)
	if request.Operation == admissionv1.Update {
		var object metav1.PartialObjectMetadata
		deleting := json.Unmarshal(request.Object.Raw, &object) == nil && object.DeletionTimestamp != nil
		_, _, stored := decode(&admissionv1.AdmissionRequest{Kind: request.Kind, Operation: admissionv1.Create, Object: request.OldObject})
		if deleting || stored != nil && stored.Error() == fault.Error() {
			return &admissionv1.AdmissionResponse{Allowed: true, Warnings: []string{message}}
		}
	}
	return webhook.MakeErrorStatus("%s", message)
}

// decode returns nil for a kind that is not ours to judge, and no old object for a create.
func decode(request *admissionv1.AdmissionRequest) (object, old translate.Object, err error) {
	switch schema.GroupVersionKind(request.Kind) {
	case networkingv1.SchemeGroupVersion.WithKind(translate.Ingress):
		object, old = &networkingv1.Ingress{}, &networkingv1.Ingress{}
	case corev1.SchemeGroupVersion.WithKind(translate.ConfigMap):
		object, old = &corev1.ConfigMap{}, &corev1.ConfigMap{}
	case routePolicyKind:
		object, old = &edgev1alpha1.RoutePolicy{}, &edgev1alpha1.RoutePolicy{}
	default:
		return nil, nil, nil
	}
	if err := json.Unmarshal(request.Object.Raw, object); err != nil {
		return nil, nil, err
	}
	if request.Operation == admissionv1.Create {
		// Conflicts go by age, and a new object is the youngest whatever it says or the clock's grain.
		object.SetCreationTimestamp(metav1.Time{})
		return object, nil, nil
	}
	// An object that was stored unreadable must still be open to repair.
	if json.Unmarshal(request.OldObject.Raw, old) != nil {
		old = nil
	}
	return object, old, nil
}

func (r *Reviewer) judge(ctx context.Context, source translate.Source, object translate.Object) translate.Judgement {
	if policy, isPolicy := object.(*edgev1alpha1.RoutePolicy); isPolicy {
		return translate.Judgement{Findings: validatePolicy(ctx, policy)}
	}
	configMap, isConfigMap := object.(*corev1.ConfigMap)
	parse := r.options.Parsers[object.GetName()]
	if !isConfigMap || parse == nil || object.GetNamespace() != r.options.Namespace {
		return translate.Judge(source, r.options.Translate, object, nginx.Translator{})
	}
	var judgement translate.Judgement
	if err := parse(configMap); err != nil {
		key, _ := translate.KeyOf(object)
		for line := range strings.SplitSeq(err.Error(), "\n") {
			judgement.Findings = append(judgement.Findings, finding.Finding{Object: key, Field: "data", Severity: finding.Invalid, Message: line})
		}
	}
	return judgement
}
