package v1alpha1

// WithoutManifests is an informer's transform for Assignments. It keeps a cache
// of the whole fleet from holding a copy of each Bundle for each site.
func WithoutManifests(object any) (any, error) {
	if assignment, ok := object.(*Assignment); ok {
		assignment.ManagedFields, assignment.Spec.Manifests = nil, nil
	}
	return object, nil
}
