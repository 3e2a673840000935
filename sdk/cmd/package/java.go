package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha1" //nolint:gosec // Maven's repositories use it
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// mavenProject is what packageJava reads of the parent's pom.xml.
type mavenProject struct {
	Version string   `xml:"version"`
	Modules []string `xml:"modules>module"`
}

// packageJava writes a Maven repository. Maven compiles the classes, and the binaries join those of kafsim-junit.
func packageJava(j job) error {
	if err := copyJavaSources(j); err != nil {
		return err
	}
	pom, err := os.ReadFile(filepath.Join(j.work, "pom.xml"))
	if err != nil {
		return err
	}
	var project mavenProject
	if err := xml.Unmarshal(pom, &project); err != nil {
		return err
	}
	if err := run(j.work, nil, "mvn", "--batch-mode", "--quiet", "compile"); err != nil {
		return err
	}
	for _, b := range j.binaries {
		if err := addJavaBinary(filepath.Join(j.work, "kafsim-junit/target/classes/io/github/kafsim/bin"), b); err != nil {
			return err
		}
	}
	repository := mavenRepository{filepath.Join(j.out, "io/github/kafsim"), project.Version}
	err = repository.add("kafsim-parent", ".pom", pom)
	for _, module := range project.Modules {
		err = errors.Join(err, repository.addModule(module, filepath.Join(j.work, module)))
	}
	return err
}

// copyJavaSources leaves out what an earlier build in the checkout has made.
func copyJavaSources(j job) error {
	return fs.WalkDir(os.DirFS(j.source), ".", func(name string, entry fs.DirEntry, err error) error {
		if path.Base(name) == "target" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		return copyFile(filepath.Join(j.source, name), filepath.Join(j.work, name), 0o644)
	})
}

// addJavaBinary writes a binary with its hash, which names the folder that it is extracted into.
func addJavaBinary(dir string, b binary) error {
	data, err := os.ReadFile(b.path)
	if err != nil {
		return err
	}
	name := filepath.Join(dir, b.String())
	return errors.Join(copyFile(b.path, name, 0o644), os.WriteFile(name+".sha256", fmt.Appendf(nil, "%x", sha256.Sum256(data)), 0o644))
}

type mavenRepository struct{ group, version string }

func (r mavenRepository) add(artifact, ending string, data []byte) error {
	dir := filepath.Join(r.group, artifact, r.version)
	name := filepath.Join(dir, artifact+"-"+r.version+ending)
	sum := sha1.Sum(data) //nolint:gosec // as above
	return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(name, data, 0o644), os.WriteFile(name+".sha1", fmt.Appendf(nil, "%x", sum), 0o644))
}

func (r mavenRepository) addModule(artifact, dir string) error {
	pom, pomErr := os.ReadFile(filepath.Join(dir, "pom.xml"))
	classes, classesErr := jar(filepath.Join(dir, "target/classes"))
	sources, sourcesErr := jar(filepath.Join(dir, "src/main/java"))
	if err := errors.Join(pomErr, classesErr, sourcesErr); err != nil {
		return err
	}
	return errors.Join(r.add(artifact, ".pom", pom), r.add(artifact, ".jar", classes), r.add(artifact, "-sources.jar", sources))
}

// jar zips a folder. The same files give the same bytes.
func jar(dir string) ([]byte, error) {
	var out bytes.Buffer
	archive, files := zip.NewWriter(&out), os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)})
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	})
	err = errors.Join(err, archive.Close())
	return out.Bytes(), err
}
