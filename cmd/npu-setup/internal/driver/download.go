package driver

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/payload"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// download is a package, and the host path at which it is kept until an install succeeds.
type download struct {
	Package
	path string
}

// downloadPrefix starts the name of a directory with the downloads of one list of packages.
const downloadPrefix = "download-"

// amongDownloads returns the installers in the listed packages, or else the packages that no earlier pass has fetched.
// A download that is of no use is deleted.
func (q *query) amongDownloads(r *step.Run, listed []Package) (origin, error) {
	encoded, err := json.Marshal(listed)
	if err != nil {
		return origin{}, err
	}
	id := fmt.Sprintf("%s%.8x", downloadPrefix, sha256.Sum256(encoded))
	if err := r.Rejected(id); err != nil {
		return origin{}, err
	}
	dir := path.Join(StagingDir(r.Host), id)
	dropDownloads(r, dir)
	var files []string
	var missing []download
	for _, p := range listed {
		d := download{p, path.Join(dir, p.Name())}
		if !r.Exists(d.path) {
			missing = append(missing, d)
			continue
		}
		if err := p.verify(r.Local(d.path)); err != nil {
			dropDownloads(r)
			return origin{}, r.Reject(id, fmt.Errorf("%w; correct the url or the sha256 in driver.packages", err))
		}
		// A proxy's error page may be gone soon and costs little to fetch again, so this failure needs no retry by hand.
		if !looksLikePackage(r.Local(d.path)) {
			drop(r, d.path)
			return origin{}, fmt.Errorf("%s is neither a zip archive nor an installer, but perhaps an error page; %s", p, checkTheServer)
		}
		files = append(files, r.Local(d.path))
	}
	if len(missing) > 0 {
		return origin{toDownload: missing}, nil
	}
	found, err := q.among(files)
	if found == nil && err == nil {
		dropDownloads(r)
		err = r.Reject(id, fmt.Errorf("%s does not hold %s; name a package that does in driver.packages", listed[0], q.driverName()))
	}
	return origin{installers: found, downloaded: true}, err
}

const checkTheServer = "check that the node gets the package from that address, or put it in the node's " + ascend.DriverSourceVariable

func looksLikePackage(local string) bool {
	if payload.IsZip(local) {
		archive, err := zip.OpenReader(local)
		return err == nil && archive.Close() == nil
	}
	file, err := os.Open(local)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, 2)
	_, _ = io.ReadFull(file, start)
	return string(start) == "#!"
}

// dropDownloads deletes the directories of downloads, other than those to keep.
func dropDownloads(r *step.Run, keep ...string) {
	for _, dir := range r.Glob(path.Join(StagingDir(r.Host), downloadPrefix+"*")) {
		if !slices.Contains(keep, dir) {
			drop(r, dir)
		}
	}
}

func drop(r *step.Run, hostPath string) {
	if err := r.Change("delete "+hostPath, func() error { return r.RemoveTree(hostPath) }); err != nil {
		r.Log.Warn(err.Error())
	}
}

// startDownloads ends the pass, so that the packages are fetched while the other steps can have the host's lock.
func startDownloads(r *step.Run, downloads []download) step.Outcome {
	h := r.Host
	if h.DryRun() {
		for _, d := range downloads {
			fmt.Fprintln(h.Plan, "would download", d.Package)
		}
		return step.Ended(node.StepInProgress, "would install driver %s from that download", r.Entry.Version)
	}
	return r.AfterUnlock("downloading "+downloads[0].String(), func(ctx context.Context, progress step.Progress) error {
		f := fetcher{host: h, progress: progress, idleLimit: time.Minute, reportEvery: 30 * time.Second}
		for _, d := range downloads {
			if err := h.Change("download "+d.String(), func() error { return f.fetch(ctx, d) }); err != nil {
				return fmt.Errorf("%w; %s", err, checkTheServer)
			}
		}
		return nil
	})
}
