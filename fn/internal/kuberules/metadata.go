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

// Metadata checks the metadata of an object whose name is a DNS subdomain.
// Its namespace may be left out.
func Metadata(meta *metav1.ObjectMeta, path *field.Path) field.ErrorList {
	return run((*checker).metadata, meta, path)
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

func (c *checker) metadata(meta *metav1.ObjectMeta, path *field.Path) {
	c.labels(meta.Labels, path.Child("labels"))
	c.annotations(meta.Annotations, path.Child("annotations"))
	rest := *meta
	rest.Labels, rest.Annotations = nil, nil
	c.addSorted(apivalidation.ValidateObjectMeta(&rest, rest.Namespace != "", apivalidation.NameIsDNSSubdomain, path))
	c.forbidIf(meta.ResourceVersion != "", path.Child("resourceVersion"), "is set by the server")
	for i, finalizer := range meta.Finalizers {
		if !strings.Contains(finalizer, "/") {
			oneOf(c, path.Child("finalizers").Index(i), finalizer, "kubernetes", metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents)
		}
	}
}

func (c *checker) selector(selector *metav1.LabelSelector, path *field.Path) {
	c.addSorted(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path))
}
