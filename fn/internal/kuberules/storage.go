package kuberules

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/internal/fields"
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
	if v := source.ISCSI; v != nil {
		c.iscsi(v, path.Child("iscsi"))
	}
	if v := source.FC; v != nil {
		c.exactlyOne(path.Child("fc"), "targetWWNs and wwids", len(v.TargetWWNs) > 0, len(v.WWIDs) > 0)
		if len(v.TargetWWNs) > 0 {
			c.requireIf(v.Lun == nil, path.Child("fc", "lun"), "")
			between(c, path.Child("fc", "lun"), v.Lun, 0, 255)
		}
	}
	// Of the other in-tree drivers, only the fields that their types require are checked.
	fields.Walk(reflect.ValueOf(*source), path, func(n fields.Node) bool {
		if n.Owner == reflect.TypeFor[corev1.VolumeSource]() {
			return !slices.Contains(fullyChecked, n.Key)
		}
		if n.Owner != nil {
			textOrList := n.Type.Kind() == reflect.String || n.Type.Kind() == reflect.Slice
			optional := strings.Contains(n.Tag.Get("json"), ",omitempty")
			c.requireIf(textOrList && !optional && n.Value.Len() == 0, n.Path(), "")
		}
		return n.Owner == nil
	})
}

var fullyChecked = []string{
	"hostPath", "emptyDir", "configMap", "secret", "downwardAPI", "projected", "persistentVolumeClaim", "nfs", "csi", "ephemeral", "iscsi",
}

// iscsiName matches the three forms of an iSCSI name.
var iscsiName = regexp.MustCompile(`^(iqn\.\d{4}-\d\d\.[[:alnum:].-]+:[^,;*&$|\s]+|eui.[[:alnum:]]{16}|naa.[[:alnum:]]{32})$`)

func (c *checker) iscsi(v *corev1.ISCSIVolumeSource, path *field.Path) {
	name := func(text string) []string {
		return reasonIf(!iscsiName.MatchString(text), "must be an iqn, eui or naa name")
	}
	c.required(path.Child("targetPortal"), v.TargetPortal)
	c.required(path.Child("iqn"), v.IQN, name)
	if v.InitiatorName != nil {
		c.required(path.Child("initiatorName"), *v.InitiatorName, name)
	}
	between(c, path.Child("lun"), &v.Lun, 0, 255)
	usesCHAP := v.DiscoveryCHAPAuth || v.SessionCHAPAuth
	c.requireIf(usesCHAP && v.SecretRef == nil, path.Child("secretRef"), "")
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
