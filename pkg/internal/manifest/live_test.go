package manifest

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/translate"
)

// follower mirrors a live set through its changes alone.
type follower struct {
	t       *testing.T
	changes chan Change
	values  map[string]string
}

func follow(t *testing.T, paths ...string) *follower {
	t.Helper()
	live, err := Watch(paths, nil)
	must(t, err)
	f := &follower{t, make(chan Change, 100), map[string]string{}}
	f.put(live.Objects())
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		live.Follow(ctx, func(c Change) { f.changes <- c })
	}()
	t.Cleanup(func() {
		stop()
		<-done
		must(t, live.Close())
	})
	return f
}

func (f *follower) put(objects []translate.Object) {
	for _, object := range objects {
		f.values[object.GetName()] = object.(*corev1.ConfigMap).Data["value"]
	}
}

func (f *follower) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(f.values)) {
		pairs = append(pairs, name+"="+f.values[name])
	}
	return strings.Join(pairs, " ")
}

func (f *follower) next() Change {
	f.t.Helper()
	select {
	case change := <-f.changes:
		f.put(change.Put)
		for _, key := range change.Deleted {
			delete(f.values, key.Name)
		}
		return change
	case <-time.After(30 * time.Second):
		f.t.Fatalf("No change came; the set holds %q", f)
		return Change{}
	}
}

// await returns the change that brings the set to the wanted state.
func (f *follower) await(want string) (last Change) {
	f.t.Helper()
	for f.String() != want {
		last = f.next()
	}
	return last
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, name, value string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, fmt.Appendf(nil, "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: %q}}", name, value), 0o600))
}

func TestAFolderIsFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.yaml", "a", "1")
	write(t, "b.yml", "b", "1")
	write(t, ".git/c.yaml", "hidden", "1")
	write(t, "notes.txt", "notes", "1")
	must(t, os.Symlink(".", "loop"))
	f := follow(t, ".")
	f.await("a=1 b=1")

	write(t, "a.yaml", "a", "2")
	if change := f.await("a=2 b=1"); !slices.Equal(change.Files, []string{"a.yaml"}) {
		t.Errorf("One edit read %v", change.Files)
	}
	write(t, "a.yaml.tmp", "a", "3")
	must(t, os.Rename("a.yaml.tmp", "a.yaml"))
	f.await("a=3 b=1")

	write(t, "new/deep/c.json", "c", "1")
	f.await("a=3 b=1 c=1")
	must(t, os.Rename("new", "moved"))
	write(t, "moved/deep/c.json", "c", "2")
	f.await("a=3 b=1 c=2")
	write(t, "moved/deep/c.json", "c", "3")
	f.await("a=3 b=1 c=3")
	must(t, os.RemoveAll("moved"))
	f.await("a=3 b=1")

	write(t, "z.yaml", "a", "later")
	f.await("a=later b=1")
	must(t, os.Remove("z.yaml"))
	f.await("a=3 b=1")
	must(t, os.Truncate("a.yaml", 0))
	f.await("b=1")
}

func TestAMalformedFileKeepsItsLastGoodContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "manifest")
	write(t, path, "a", "1")
	f := follow(t, path)
	for _, text := range []string{"kind: ConfigMap\nmetadata: [", "Error: chart not found", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {value: 2}}"} {
		must(t, os.WriteFile(path+"~", []byte(text), 0o600))
		must(t, os.Rename(path+"~", path))
		if change := f.next(); f.String() != "a=1" || len(change.Problems) != 1 || !slices.Equal(change.Kept, []string{path}) {
			t.Errorf("After %q the set holds %q, by the change %+v", text, f, change)
		}
	}
	must(t, os.Remove(path))
	f.await("")
	write(t, path, "a", "2")
	f.await("a=2")
}

func TestAVolumeSwapIsFollowed(t *testing.T) {
	dir := t.TempDir()
	publish := func(version string) {
		write(t, filepath.Join(dir, "..v"+version, "a.yaml"), "a", version)
		old, _ := filepath.EvalSymlinks(filepath.Join(dir, "..data"))
		must(t, os.Symlink("..v"+version, filepath.Join(dir, "..data_tmp")))
		must(t, os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
		must(t, os.RemoveAll(old))
	}
	publish("1")
	must(t, os.Symlink("..data/a.yaml", filepath.Join(dir, "a.yaml")))
	folder, file := follow(t, dir), follow(t, filepath.Join(dir, "a.yaml"))
	for _, version := range []string{"2", "3"} {
		publish(version)
		folder.await("a=" + version)
		file.await("a=" + version)
	}
}

func TestAReplacedFolderIsFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "one/a.yaml", "a", "1")
	write(t, "two/b.yaml", "b", "1")
	must(t, os.Symlink("one", "current"))
	f := follow(t, "current")

	must(t, os.Symlink("two", "next"))
	must(t, os.Rename("next", "current"))
	f.await("b=1")
	must(t, os.RemoveAll("two"))
	f.await("")
	write(t, "two/c.yaml", "c", "1")
	f.await("c=1")
	write(t, "two/c.yaml", "c", "2")
	f.await("c=2")
}

func TestUnreadableInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.yaml")
	if _, err := Load([]string{path}, nil); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("Loading a missing file gave %v", err)
	}
	write(t, path, "a", "1")
	must(t, os.Truncate(path, MaxFileBytes+1))
	set, err := Load([]string{path}, nil)
	must(t, err)
	if got := fmt.Sprint(set.Problems()); !strings.Contains(got, "larger than 128 MiB; split it") {
		t.Errorf("Problems: %s", got)
	}
}
