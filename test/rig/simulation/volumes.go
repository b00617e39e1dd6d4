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
func (w *worker) volumePath(name string) string {
	for _, volume := range w.pod.Load().Spec.Volumes {
		if volume.Name == name && volume.HostPath != nil {
			return volume.HostPath.Path
		}
	}
	return path.Join(w.dir, "volumes", name)
}

// fillVolumes makes the pod's volumes, or brings them up to date.
func (w *worker) fillVolumes(ctx context.Context) error {
	for _, volume := range w.pod.Load().Spec.Volumes {
		if err := w.fillVolume(ctx, w.machine.Host.Path(w.volumePath(volume.Name)), volume.VolumeSource); err != nil {
			return fmt.Errorf("volume %s: %w", volume.Name, err)
		}
	}
	return nil
}

func (w *worker) fillVolume(ctx context.Context, dir string, source corev1.VolumeSource) error {
	if host := source.HostPath; host != nil && *host.Type != corev1.HostPathDirectoryOrCreate && *host.Type != corev1.HostPathUnset {
		_, err := os.Stat(dir)
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	switch {
	case source.HostPath != nil:
		return nil
	case source.EmptyDir != nil:
		return os.Chmod(dir, 0o777)
	case source.ConfigMap != nil:
		return w.projectConfigMap(ctx, dir, source.ConfigMap.Name, source.ConfigMap.Optional)
	case source.DownwardAPI != nil:
		return w.projectFields(dir, source.DownwardAPI.Items)
	case source.Projected != nil:
		return w.projectServiceAccount(ctx, dir, source.Projected.Sources)
	}
	return errors.New("this kind of volume is not simulated")
}

func (w *worker) projectConfigMap(ctx context.Context, dir, name string, optional *bool) error {
	configMap, err := w.cluster.Client.CoreV1().ConfigMaps(w.pod.Load().Namespace).Get(ctx, name, metav1.GetOptions{ResourceVersion: "0"})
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

func (w *worker) projectFields(dir string, items []corev1.DownwardAPIVolumeFile) (err error) {
	for _, item := range items {
		if item.FieldRef != nil {
			err = errors.Join(err, project(dir, item.Path, field(w.pod.Load(), item.FieldRef.FieldPath)))
		}
	}
	return err
}

// projectServiceAccount fills the volume that the API server adds to a pod.
func (w *worker) projectServiceAccount(ctx context.Context, dir string, sources []corev1.VolumeProjection) (err error) {
	if time.Since(w.tokenIssued) < time.Hour {
		return nil
	}
	identity, err := w.cluster.AsPod(ctx, w.pod.Load())
	if err != nil {
		return err
	}
	for _, source := range sources {
		switch {
		case source.ServiceAccountToken != nil:
			err = errors.Join(err, project(dir, source.ServiceAccountToken.Path, identity.Config.BearerToken))
		case source.ConfigMap != nil:
			err = errors.Join(err, w.projectConfigMap(ctx, dir, source.ConfigMap.Name, source.ConfigMap.Optional))
		case source.DownwardAPI != nil:
			err = errors.Join(err, w.projectFields(dir, source.DownwardAPI.Items))
		}
	}
	if err == nil {
		w.tokenIssued = time.Now()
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
