package simulation

import (
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/datadir"
	"github.com/kafsim/kafsim/broker/internal/snapshot"
)

// disk is a data directory with tiny files, whose syncs fail or lose their power.
type disk struct {
	*world
	t       *testing.T
	path    string
	dir     *datadir.Dir
	capture *core.Capture

	// What a power cut would leave: the files that the directory lists, and so much of each.
	listed map[string][]byte
	synced map[string]int
	// states holds the last state that was saved, and during a save the next, by wall-clock time.
	states map[int64][]byte
	full   bool
}

func TestADataDirectorySurvivesPowerCutsAndAFullDisk(t *testing.T) {
	seen := map[string]int{}
	for seed := *first; seed < *first+*seeds/100; seed++ {
		var d *disk
		runStorage(t, seed, nil, func(w *world) {
			if d == nil {
				w.seen, d = seen, &disk{world: w, t: t, path: t.TempDir(), listed: map[string][]byte{}, synced: map[string]int{}, states: map[int64][]byte{0: nil}}
				d.open()
			}
			d.step()
		})
		d.dir.Close()
	}
	for _, what := range []string{"power cut kept the save", "power cut lost the save", "save failed", "file cleaned", "reopened", "reset"} {
		if seen[what] == 0 && *seeds >= usualSeeds {
			t.Errorf("no run got to %q", what)
		}
	}
	t.Log(seen)
}

func (d *disk) open() (image *snapshot.Image) {
	var err error
	d.dir, image, err = datadir.Open(d.path, datadir.Options{FileBytes: 20_000, Sync: d.sync})
	must(err)
	d.capture = d.runner.NewCapture(d.dir.ChangedFrom)
	return image
}

func (d *disk) step() {
	if d.chance(0.003) {
		d.runner.Step(func(c *core.Core) { c.Reset() })
		d.note("reset")
	}
	var want []byte
	d.runner.Step(func(c *core.Core) {
		if d.chance(0.3) && d.capture.Step(c, 1+d.rand.IntN(3000)) {
			want = dumpState(d.runner, d.usedFields)
		}
	})
	if want == nil {
		return
	}
	state := d.capture.Take()
	now := state.Wall.UnixNano()
	d.states[now], d.full = want, d.chance(0.1)
	before := d.dir.Written()
	if err := d.dir.Save(state, true); errors.Is(err, syscall.ENOSPC) {
		d.capture.Forget()
		d.note("save failed")
		return // its commit may yet be on the disk, so either state is right
	} else if err != nil {
		panic(err)
	}
	if d.dir.Written() == before {
		return
	}
	d.states = map[int64][]byte{now: want}
	if _, err := d.dir.Clean(math.MaxInt32); err != nil && !errors.Is(err, syscall.ENOSPC) {
		panic(err)
	}
	d.full = false
	if d.chance(0.1) {
		d.dir.Close()
		d.runner.Close()
		d.runner = d.rebuild(d.open(), want)
		d.note("reopened")
	}
}

func (d *disk) files() map[string][]byte {
	files := map[string][]byte{}
	names, err := filepath.Glob(filepath.Join(d.path, "*.data"))
	must(err)
	for _, name := range names {
		files[filepath.Base(name)], err = os.ReadFile(name)
		must(err)
	}
	return files
}

// sync may cut the power just before it, when the most is at risk.
func (d *disk) sync(f *os.File) error {
	files := d.files()
	if d.chance(0.15) {
		d.cutPower(files)
	}
	if d.full && d.chance(0.5) {
		return syscall.ENOSPC
	}
	if name := filepath.Base(f.Name()); strings.HasSuffix(name, ".data") {
		d.synced[name] = len(files[name])
		if d.listed[name] != nil {
			d.listed[name] = files[name]
		}
		return nil
	}
	for name := range d.listed {
		if files[name] == nil {
			delete(d.synced, name)
			d.note("file cleaned")
		}
	}
	d.listed = files
	return nil
}

// cutPower opens a copy of the directory in which anything that was not synced may have gone wrong.
func (d *disk) cutPower(files map[string][]byte) {
	path := d.t.TempDir()
	all := maps.Clone(d.listed) // a deletion may be undone
	maps.Copy(all, files)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		content := slices.Clone(all[name])
		if (d.listed[name] == nil || files[name] == nil) && d.chance(0.5) {
			continue
		}
		if tail := content[min(d.synced[name], len(content)):]; len(tail) > 0 {
			from := d.rand.IntN(len(tail))
			switch part := tail[from:][:1+d.rand.IntN(len(tail)-from)]; d.rand.IntN(5) {
			case 0:
				content = content[:len(content)-len(tail)]
			case 1:
				content = content[:len(content)-len(tail)+from]
			case 2:
				clear(part)
			case 3:
				for i := range part {
					part[i] = byte(d.rand.Uint32())
				}
			}
		}
		must(os.WriteFile(filepath.Join(path, name), content, 0o600))
	}
	dir, image, err := datadir.Open(path, datadir.Options{})
	must(err)
	dir.Close()
	var at int64
	if image != nil {
		at = image.Commit.Wall
	}
	want, known := d.states[at]
	if !known {
		violated("data directory", "after a power cut it has the state of %d, and not one of %d", at, slices.Collect(maps.Keys(d.states)))
	}
	if at == slices.Max(slices.Collect(maps.Keys(d.states))) {
		d.note("power cut kept the save")
	} else {
		d.note("power cut lost the save")
	}
	if image != nil {
		now := d.now
		d.now = time.Unix(0, at)
		d.rebuild(image, want).Close()
		d.now = now
	}
}
