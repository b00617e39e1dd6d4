package kuberules

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// storageSource checks the volumes that a storage system provides.
func (c *checker) storageSource(source *corev1.VolumeSource, path *field.Path) {
	if v := source.PersistentVolumeClaim; v != nil {
		c.required(path.Child("persistentVolumeClaim", "claimName"), v.ClaimName)
	}
	if v := source.NFS; v != nil {
		c.required(path.Child("nfs", "server"), v.Server)
		c.required(path.Child("nfs", "path"), v.Path, absolute)
	}
	if v := source.CSI; v != nil {
		c.required(path.Child("csi", "driver"), strings.ToLower(v.Driver), maxLength(63), validation.IsDNS1123Subdomain)
		if ref := v.NodePublishSecretRef; ref != nil {
			c.required(path.Child("csi", "nodePublishSecretRef", "name"), ref.Name, validation.IsDNS1123Subdomain)
		}
	}
	if v := source.Ephemeral; v != nil {
		c.claimTemplate(v.VolumeClaimTemplate, path.Child("ephemeral", "volumeClaimTemplate"))
	}
	// Shared file systems, on which older clusters keep rank tables and logs.
	if v := source.CephFS; v != nil {
		c.requireIf(len(v.Monitors) == 0, path.Child("cephfs", "monitors"), "")
	}
	if v := source.Glusterfs; v != nil {
		c.required(path.Child("glusterfs", "endpoints"), v.EndpointsName)
		c.required(path.Child("glusterfs", "path"), v.Path)
	}
	// The other in-tree drivers are deprecated or gone, or attach a disk to one
	// node, which does not suit a DaemonSet. A claim reaches all of them.
	for _, name := range setFields(reflect.ValueOf(*source)) {
		switch name {
		case "hostPath", "emptyDir", "configMap", "secret", "downwardAPI", "projected",
			"persistentVolumeClaim", "nfs", "cephfs", "glusterfs", "csi", "ephemeral", "image":
		default:
			c.add(field.Forbidden(path.Child(name),
				"npu-render does not take this in-tree volume driver; mount the storage through a persistentVolumeClaim or csi volume"))
		}
	}
}

func (c *checker) claimTemplate(template *corev1.PersistentVolumeClaimTemplate, path *field.Path) {
	if template == nil {
		c.add(field.Required(path, ""))
		return
	}
	c.labels(template.Labels, path.Child("metadata", "labels"))
	c.annotations(template.Annotations, path.Child("metadata", "annotations"))
	for _, name := range setFields(reflect.ValueOf(template.ObjectMeta)) {
		c.forbidIf(name != "labels" && name != "annotations", path.Child("metadata", name), "only labels and annotations can be set here")
	}

	claim, at := &template.Spec, path.Child("spec")
	c.requireIf(len(claim.AccessModes) == 0, at.Child("accessModes"), "")
	for i, mode := range claim.AccessModes {
		oneOf(c, at.Child("accessModes").Index(i), mode, "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
	}
	c.forbidIf(len(claim.AccessModes) > 1 && slices.Contains(claim.AccessModes, corev1.ReadWriteOncePod),
		at.Child("accessModes"), "ReadWriteOncePod must stand alone")
	c.selector(claim.Selector, at.Child("selector"))
	c.requireIf(claim.Resources.Requests.Storage().Sign() <= 0, at.Child("resources", "requests").Key("storage"), "needs a size above zero")
	if claim.StorageClassName != nil {
		c.optional(at.Child("storageClassName"), *claim.StorageClassName, validation.IsDNS1123Subdomain)
	}
	if claim.VolumeAttributesClassName != nil {
		c.optional(at.Child("volumeAttributesClassName"), *claim.VolumeAttributesClassName, validation.IsDNS1123Subdomain)
	}
	oneOfIfSet(c, at.Child("volumeMode"), claim.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
	if source := claim.DataSource; source != nil {
		c.dataSource(*source, at.Child("dataSource"))
	}
	if ref := claim.DataSourceRef; ref != nil {
		source := corev1.TypedLocalObjectReference{APIGroup: ref.APIGroup, Kind: ref.Kind, Name: ref.Name}
		c.dataSource(source, at.Child("dataSourceRef"))
		c.forbidIf(claim.DataSource != nil && !reflect.DeepEqual(source, *claim.DataSource), at.Child("dataSourceRef"), "must equal dataSource")
	}
}

func (c *checker) dataSource(source corev1.TypedLocalObjectReference, path *field.Path) {
	c.required(path.Child("name"), source.Name)
	if source.APIGroup == nil || *source.APIGroup == "" {
		oneOf(c, path.Child("kind"), source.Kind, "PersistentVolumeClaim")
		return
	}
	c.required(path.Child("kind"), source.Kind)
	c.required(path.Child("apiGroup"), *source.APIGroup, validation.IsDNS1123Subdomain)
}
