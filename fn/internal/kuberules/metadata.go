package kuberules

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Labels checks labels, or a node selector. An error's path ends in the key.
func Labels(labels map[string]string, path *field.Path) field.ErrorList {
	return run((*checker).labels, labels, path)
}

// Annotations checks the keys of annotations, and their total size.
func Annotations(annotations map[string]string, path *field.Path) field.ErrorList {
	return run((*checker).annotations, annotations, path)
}

func (c *checker) labels(labels map[string]string, path *field.Path) {
	for _, key := range sortedKeys(labels) {
		invalid(c, path.Key(key), key, content.IsLabelKey(key)...)
		c.optional(path.Key(key), labels[key], content.IsLabelValue)
	}
}

func (c *checker) annotations(annotations map[string]string, path *field.Path) {
	for _, key := range sortedKeys(annotations) {
		invalid(c, path.Key(key), key, annotationKey(key)...)
	}
	if apivalidation.ValidateAnnotationsSize(annotations) != nil {
		c.add(field.TooLong(path, "", apivalidation.TotalAnnotationSizeLimitB))
	}
}

// annotationKey differs from a label's key in that its prefix may hold capitals.
func annotationKey(key string) []string { return content.IsLabelKey(strings.ToLower(key)) }

func (c *checker) metadata(meta metav1.Object, name apivalidation.ValidateNameFunc, namespaced bool) {
	path := field.NewPath("metadata")
	identity := metav1.ObjectMeta{
		Name: meta.GetName(), GenerateName: meta.GetGenerateName(), Namespace: meta.GetNamespace(), OwnerReferences: meta.GetOwnerReferences(),
	}
	hasNamespace := identity.Namespace != ""
	c.addSorted(apivalidation.ValidateObjectMeta(&identity, hasNamespace, name, path))
	c.ours(func() {
		c.requireIf(namespaced && !hasNamespace, path.Child("namespace"), "without one, the GitOps tool would choose it")
		c.forbidIf(!namespaced && hasNamespace, path.Child("namespace"), "this kind has none")
	})
	c.inherited(meta, path)
	const why = "is set by the server"
	c.ours(func() {
		c.forbidIf(meta.GetResourceVersion() != "", path.Child("resourceVersion"), why)
		c.forbidIf(meta.GetUID() != "", path.Child("uid"), why)
		c.forbidIf(meta.GetDeletionTimestamp() != nil, path.Child("deletionTimestamp"), why)
		c.forbidIf(meta.GetDeletionGracePeriodSeconds() != nil, path.Child("deletionGracePeriodSeconds"), why)
		c.forbidIf(meta.GetGeneration() != 0, path.Child("generation"), why)
		c.forbidIf(meta.GetManagedFields() != nil, path.Child("managedFields"), why)
	})
}

// inherited checks the metadata that a pod takes from its template.
func (c *checker) inherited(meta metav1.Object, path *field.Path) {
	c.labels(meta.GetLabels(), path.Child("labels"))
	c.annotations(meta.GetAnnotations(), path.Child("annotations"))
	c.addSorted(apivalidation.ValidateFinalizers(meta.GetFinalizers(), path.Child("finalizers")))
	owners, finalizers := seen{}, seen{}
	for i, owner := range meta.GetOwnerReferences() {
		owners.once(c, path.Child("ownerReferences").Index(i).Child("uid"), string(owner.UID))
	}
	for i, finalizer := range meta.GetFinalizers() {
		finalizers.once(c, path.Child("finalizers").Index(i), finalizer)
		if !strings.Contains(finalizer, "/") {
			oneOf(c, path.Child("finalizers").Index(i), finalizer, "kubernetes", metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents)
		}
	}
}

func (c *checker) selector(selector *metav1.LabelSelector, path *field.Path) {
	c.addSorted(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path))
}
