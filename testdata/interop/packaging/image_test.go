package packaging

import (
	"cmp"
	"debug/elf"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// buildah is the command, with a store of the test's own.
type buildah []string

func newBuildah(t *testing.T) buildah {
	store := t.TempDir()
	return buildah{"buildah", "--storage-driver=vfs", "--root=" + store + "/root", "--runroot=" + store + "/run"}
}

func (b buildah) line(args ...string) []string { return slices.Concat(b, args) }

// standIn makes the Dockerfile's first image without a registry: busybox, and the machine's
// Go tree, CA bundle and build cache through the mounts that it returns.
func (b buildah) standIn(t *testing.T) (mounts []string) {
	dockerfile, err := os.ReadFile(filepath.Join(root, "Dockerfile"))
	must(t, err)
	busybox, err := exec.LookPath("busybox")
	must(t, err)
	c := run(t, b.line("from", "scratch")...)
	run(t, b.line("copy", c, busybox, "/bin/busybox")...)
	run(t, b.line("run", "--isolation=chroot", c, "/bin/busybox", "sh", "-c", "/bin/busybox --install -s /bin && /bin/mkdir -p /tmp")...)
	run(t, b.line("config", "--env=PATH=/usr/local/go/bin:/bin", "--env=GOPATH=/go", "--env=GOCACHE=/cache", "--env=GOPROXY="+run(t, "go", "env", "GOPROXY"), c)...)
	run(t, b.line("commit", "--quiet", c, "docker.io/library/"+string(regexp.MustCompile(`golang:\S+`).Find(dockerfile)))...)
	const bundle = "/etc/ssl/certs/ca-certificates.crt"
	return []string{
		"--volume=" + run(t, "go", "env", "GOROOT") + ":/usr/local/go:ro",
		"--volume=" + run(t, "go", "env", "GOCACHE") + ":/cache",
		"--volume=" + cmp.Or(os.Getenv("SSL_CERT_FILE"), bundle) + ":" + bundle + ":ro",
	}
}

func TestTheImageBuildsAndCarriesARecord(t *testing.T) {
	needRoot(t, "buildah", "busybox", "ip", "nft", "nsenter", "kcat")
	b := newBuildah(t)
	run(t, b.line(slices.Concat([]string{"build", "--isolation=chroot", "--pull-never", "--format=docker", "--tag=kafsim"}, b.standIn(t), []string{"."})...)...)

	var image struct {
		Docker struct {
			Config struct {
				User        string
				Entrypoint  []string
				Healthcheck struct{ Test []string }
			}
		}
	}
	must(t, json.Unmarshal([]byte(run(t, b.line("inspect", "--type=image", "kafsim")...)), &image))
	config, c := image.Docker.Config, run(t, b.line("from", "--pull-never", "kafsim")...)
	expect(t, "the user", config.User, "65532")
	files := run(t, b.line("mount", c)...)
	expectSmallAndStatic(t, files)

	network := newBridge(t)
	network.publish(9092, 9092)
	inside := b.line("run", "--isolation=chroot", c, "--")
	healthcheck := network.container.line(slices.Concat(inside, config.Healthcheck.Test[1:])...)
	if command(t, healthcheck...).Run() == nil {
		t.Error("the health check passes before kafsim runs")
	}
	network.serve(slices.Concat(inside, config.Entrypoint)...)
	expect(t, "the health check", run(t, healthcheck...), "ok")
	network.host.expectTold("localhost:9092", "localhost:9092")
	network.neighbour.expectTold(containerIP+":9092", containerIP+":9092")

	// The user can write its working directory.
	run(t, network.container.line(slices.Concat(inside, []string{"kafsim", "run", "--tls", "--", "kafsim", "health"})...)...)
	_, err := os.Stat(filepath.Join(files, "data/kafsim-tls/ca.pem"))
	must(t, err)

	// A volume keeps the state. Docker gives a new one the owner of the image's directory.
	volume, seed := t.TempDir(), filepath.Join(files, "seed.txt")
	must(t, os.Chown(volume, 65532, 65532))
	must(t, os.WriteFile(seed, []byte("kept\n"), 0o644))
	onVolume := b.line("run", "--isolation=chroot", "--volume="+volume+":/data", c, "--", "kafsim", "run", "--data-dir=/data", "--", "kafsim")
	run(t, network.container.line(slices.Concat(onVolume, []string{"produce", "t", "/seed.txt"})...)...)
	expect(t, "the volume's record", run(t, network.container.line(slices.Concat(onVolume, []string{"consume", "t"})...)...), "kept")
}

func expectSmallAndStatic(t *testing.T, files string) {
	var size int64
	must(t, filepath.Walk(files, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return err
	}))
	t.Logf("the image holds %.1f MB", float64(size)/1e6)
	if size >= 25e6 {
		t.Error("that is not under 25 MB")
	}
	binary, err := elf.Open(filepath.Join(files, "usr/local/bin/kafsim"))
	must(t, err)
	defer binary.Close()
	if binary.Section(".interp") != nil {
		t.Error("the binary is not static")
	}
}
