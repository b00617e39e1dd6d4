package kuberules

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/internal/fields"
)

// Volumes checks a pod's volumes.
func Volumes(volumes []corev1.Volume, path *field.Path) field.ErrorList {
	return run((*checker).volumes, volumes, path)
}

// VolumeMounts checks each of a container's mounts alone, and that no path is
// mounted twice. DaemonSet and Deployment also check that the volumes exist.
func VolumeMounts(mounts []corev1.VolumeMount, path *field.Path) field.ErrorList {
	return run((*checker).mounts, mounts, path)
}

func (c *checker) mounts(mounts []corev1.VolumeMount, path *field.Path) {
	paths := seen{}
	for i, mount := range mounts {
		at := path.Index(i)
		c.required(at.Child("name"), mount.Name)
		c.required(at.Child("mountPath"), mount.MountPath)
		paths.once(c, at.Child("mountPath"), mount.MountPath)
		c.optional(at.Child("subPath"), mount.SubPath, relative)
		c.optional(at.Child("subPathExpr"), mount.SubPathExpr, relative)
		c.forbidIf(mount.SubPath != "" && mount.SubPathExpr != "", at.Child("subPathExpr"), "cannot be set together with subPath")
		oneOfIfSet(c, at.Child("mountPropagation"), mount.MountPropagation, "None", "HostToContainer", "Bidirectional")
		oneOfIfSet(c, at.Child("recursiveReadOnly"), mount.RecursiveReadOnly, "Disabled", "IfPossible", "Enabled")
		if mount.RecursiveReadOnly != nil && *mount.RecursiveReadOnly != corev1.RecursiveReadOnlyDisabled {
			propagates := mount.MountPropagation != nil && *mount.MountPropagation != corev1.MountPropagationNone
			c.forbidIf(!mount.ReadOnly || propagates, at.Child("recursiveReadOnly"), "needs readOnly: true and no mountPropagation")
		}
	}
}

func (c *checker) volumes(volumes []corev1.Volume, path *field.Path) {
	names := seen{}
	for i := range volumes {
		volume, at := &volumes[i], path.Index(i)
		c.required(at.Child("name"), volume.Name, validation.IsDNS1123Label)
		names.once(c, at.Child("name"), volume.Name)
		// A volume with no source becomes an emptyDir.
		if sources := setFields(reflect.ValueOf(volume.VolumeSource)); len(sources) > 1 {
			c.add(field.Forbidden(at.Child(sources[1]), "a volume has one source, and this one already has "+sources[0]))
		}
		c.localSource(&volume.VolumeSource, at)
		c.storageSource(&volume.VolumeSource, at)
	}
}

// setFields gives the JSON names of a struct's fields that are not zero.
func setFields(value reflect.Value) []string {
	var names []string
	for _, f := range fields.Of(value.Type()) {
		if !value.FieldByIndex(f.Index).IsZero() {
			names = append(names, f.Key)
		}
	}
	return names
}

// localSource checks the volumes that the kubelet makes by itself.
func (c *checker) localSource(source *corev1.VolumeSource, path *field.Path) {
	if v := source.HostPath; v != nil {
		c.required(path.Child("hostPath", "path"), v.Path, noBackstep)
		oneOfIfSet(c, path.Child("hostPath", "type"), v.Type,
			"", "DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice")
	}
	if v := source.EmptyDir; v != nil && v.SizeLimit != nil && v.SizeLimit.Sign() < 0 {
		invalid(c, path.Child("emptyDir", "sizeLimit"), v.SizeLimit.String(), "must not be negative")
	}
	if v := source.ConfigMap; v != nil {
		c.required(path.Child("configMap", "name"), v.Name)
		c.fileMode(v.DefaultMode, path.Child("configMap", "defaultMode"))
		c.keyFiles(v.Items, nil, path.Child("configMap", "items"))
	}
	if v := source.Secret; v != nil {
		c.required(path.Child("secret", "secretName"), v.SecretName)
		c.fileMode(v.DefaultMode, path.Child("secret", "defaultMode"))
		c.keyFiles(v.Items, nil, path.Child("secret", "items"))
	}
	if v := source.DownwardAPI; v != nil {
		c.fileMode(v.DefaultMode, path.Child("downwardAPI", "defaultMode"))
		c.fieldFiles(v.Items, nil, path.Child("downwardAPI", "items"))
	}
	if v := source.Projected; v != nil {
		c.fileMode(v.DefaultMode, path.Child("projected", "defaultMode"))
		files := seen{}
		for i, projection := range v.Sources {
			c.projection(projection, files, path.Child("projected", "sources").Index(i))
		}
	}
}

func (c *checker) projection(source corev1.VolumeProjection, files seen, path *field.Path) {
	c.forbidIf(len(setFields(reflect.ValueOf(source))) > 1, path, "an entry has one source")
	if v := source.ConfigMap; v != nil {
		c.required(path.Child("configMap", "name"), v.Name)
		c.keyFiles(v.Items, files, path.Child("configMap", "items"))
	}
	if v := source.Secret; v != nil {
		c.required(path.Child("secret", "name"), v.Name)
		c.keyFiles(v.Items, files, path.Child("secret", "items"))
	}
	if v := source.DownwardAPI; v != nil {
		c.fieldFiles(v.Items, files, path.Child("downwardAPI", "items"))
	}
	if v := source.ServiceAccountToken; v != nil {
		c.file(v.Path, nil, files, path.Child("serviceAccountToken"))
		between(c, path.Child("serviceAccountToken", "expirationSeconds"), v.ExpirationSeconds, 600, 1<<32)
	}
}

func (c *checker) keyFiles(items []corev1.KeyToPath, files seen, path *field.Path) {
	for i, item := range items {
		c.required(path.Index(i).Child("key"), item.Key)
		c.file(item.Path, item.Mode, files, path.Index(i))
	}
}

func (c *checker) fieldFiles(items []corev1.DownwardAPIVolumeFile, files seen, path *field.Path) {
	for i, item := range items {
		at := path.Index(i)
		c.file(item.Path, item.Mode, files, at)
		c.exactlyOne(at, "fieldRef and resourceFieldRef", item.FieldRef != nil, item.ResourceFieldRef != nil)
		if item.FieldRef != nil {
			c.fieldRef(item.FieldRef, at.Child("fieldRef"),
				"metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations")
		}
		if ref := item.ResourceFieldRef; ref != nil {
			c.required(at.Child("resourceFieldRef", "containerName"), ref.ContainerName)
			c.resourceRef(ref, at.Child("resourceFieldRef"))
		}
	}
}

// file checks one file of a volume. Only a projected volume, which passes
// files, refuses a name that comes twice.
func (c *checker) file(name string, mode *int32, files seen, path *field.Path) {
	c.required(path.Child("path"), name, relative)
	if strings.HasPrefix(name, "..") && relative(name) == nil {
		invalid(c, path.Child("path"), name, "must not start with '..'")
	}
	if files != nil {
		files.once(c, path.Child("path"), name)
	}
	c.fileMode(mode, path.Child("mode"))
}

func (c *checker) fileMode(mode *int32, path *field.Path) {
	if mode == nil {
		return
	}
	if *mode < 0 || *mode > 0o777 {
		invalid(c, path, *mode, "must be from 0 to 0777 in octal, which is 511 in decimal")
	}
}
