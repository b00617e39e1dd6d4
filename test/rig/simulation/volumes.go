package simulation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// volumePath is where a volume lies on the machine.
func (s *Sandbox) volumePath(name string) string {
	for _, volume := range s.Pod().Spec.Volumes {
		if volume.Name == name && volume.HostPath != nil {
			return volume.HostPath.Path
		}
	}
	return path.Join(s.Dir, "volumes", name)
}

// Refresh makes the pod's volumes and the directory of its logs, or brings them up to date.
func (s *Sandbox) Refresh(ctx context.Context) error {
	for _, volume := range s.Pod().Spec.Volumes {
		if err := s.fillVolume(ctx, s.host.Path(s.volumePath(volume.Name)), volume.VolumeSource); err != nil {
			return fmt.Errorf("volume %s: %w", volume.Name, err)
		}
	}
	return os.MkdirAll(s.host.Path(s.logDir()), 0o755)
}

func (s *Sandbox) fillVolume(ctx context.Context, dir string, source corev1.VolumeSource) error {
	if source.HostPath != nil {
		return prepareHostPath(dir, source.HostPath.Type)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	switch {
	case source.EmptyDir != nil:
		return os.Chmod(dir, 0o777)
	case source.DownwardAPI != nil:
		return s.projectFields(dir, source.DownwardAPI.Items)
	case s.cluster == nil:
		return nil
	case source.ConfigMap != nil:
		return s.projectConfigMap(ctx, dir, source.ConfigMap.Name, source.ConfigMap.Optional)
	case source.Projected != nil:
		return s.projectServiceAccount(ctx, dir, source.Projected.Sources)
	}
	return errors.New("this kind of volume is not simulated")
}

func prepareHostPath(dir string, kind *corev1.HostPathType) error {
	_, err := os.Stat(dir)
	switch {
	case err == nil:
		return nil
	case kind == nil, *kind == corev1.HostPathUnset, *kind == corev1.HostPathDirectoryOrCreate:
		// Of a path with no type the kubelet checks nothing, and the engine makes a directory.
		return os.MkdirAll(dir, 0o755)
	}
	return err
}

func (s *Sandbox) projectConfigMap(ctx context.Context, dir, name string, optional *bool) error {
	configMap, err := s.cluster.Client.CoreV1().ConfigMaps(s.Pod().Namespace).Get(ctx, name, metav1.GetOptions{ResourceVersion: "0"})
	if err != nil {
		if optional != nil && *optional {
			return nil
		}
		return err
	}
	for key, text := range configMap.Data {
		err = errors.Join(err, project(dir, key, text))
	}
	return err
}

func (s *Sandbox) projectFields(dir string, items []corev1.DownwardAPIVolumeFile) (err error) {
	for _, item := range items {
		if item.FieldRef != nil {
			err = errors.Join(err, project(dir, item.Path, field(s.Pod(), item.FieldRef.FieldPath)))
		}
	}
	return err
}

// projectServiceAccount fills the volume that the API server adds to a pod.
func (s *Sandbox) projectServiceAccount(ctx context.Context, dir string, sources []corev1.VolumeProjection) (err error) {
	if time.Since(s.tokenIssued) < time.Hour {
		return nil
	}
	identity, err := s.cluster.AsPod(ctx, s.Pod())
	if err != nil {
		return err
	}
	for _, source := range sources {
		switch {
		case source.ServiceAccountToken != nil:
			err = errors.Join(err, project(dir, source.ServiceAccountToken.Path, identity.Config.BearerToken))
		case source.ConfigMap != nil:
			err = errors.Join(err, s.projectConfigMap(ctx, dir, source.ConfigMap.Name, source.ConfigMap.Optional))
		case source.DownwardAPI != nil:
			err = errors.Join(err, s.projectFields(dir, source.DownwardAPI.Items))
		}
	}
	if err == nil {
		s.tokenIssued = time.Now()
	}
	return err
}

// project swaps a file for one that holds text, unless it does already.
func project(dir, name, text string) error {
	file := filepath.Join(dir, name)
	if old, err := os.ReadFile(file); err == nil && string(old) == text {
		return nil
	}
	if err := os.WriteFile(file+"~", []byte(text), 0o644); err != nil {
		return err
	}
	return os.Rename(file+"~", file)
}
