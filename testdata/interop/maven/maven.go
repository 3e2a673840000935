// Package maven fetches jars with Maven and keeps them in the user's cache directory.
package maven

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The Apache Kafka releases that kafsim is compared with.
const (
	KafkaVersion    = "4.3.2"
	OldKafkaVersion = "3.9.1"
)

// Kafka returns the class path of one release's broker, clients and command-line tools.
func Kafka(ctx context.Context, version string) (string, error) {
	logging := []string{"org.apache.logging.log4j:log4j-slf4j-impl:2.25.3", "org.apache.logging.log4j:log4j-core:2.25.3"}
	if strings.HasPrefix(version, "3.") {
		logging = []string{"org.slf4j:slf4j-reload4j:1.7.36"}
	}
	return ClassPath(ctx, append([]string{
		"org.apache.kafka:kafka_2.13:" + version,
		"org.apache.kafka:kafka-tools:" + version,
	}, logging...)...)
}

// ClassPath returns the class path of artifacts, each "group:artifact:version",
// and of all that they need at run time. Only the first call for a list runs Maven.
func ClassPath(ctx context.Context, artifacts ...string) (string, error) {
	root, err := CacheDir("jars")
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(strings.Join(artifacts, " ")))
	dir := filepath.Join(root, fmt.Sprintf("%x", sum[:6]))
	if _, err := os.Stat(dir); err != nil {
		if err := fetch(ctx, dir, artifacts); err != nil {
			return "", err
		}
	}
	jars, err := filepath.Glob(filepath.Join(dir, "*.jar"))
	return strings.Join(jars, string(os.PathListSeparator)), err
}

// CacheDir returns a directory of that name under kafsim's cache, creating it.
func CacheDir(name string) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "kafsim", name)
	return dir, os.MkdirAll(dir, 0o755)
}

// fetch fills dir by a rename, so that a directory that exists is complete.
func fetch(ctx context.Context, dir string, artifacts []string) error {
	pom, err := project(artifacts)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), "fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), []byte(pom), 0o644); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet",
		"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
		"-DincludeScope=runtime", "-DoutputDirectory=lib")
	cmd.Dir = work
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("fetch %s with mvn: %w\n%s", strings.Join(artifacts, ", "), err, out)
	}
	err = os.Rename(filepath.Join(work, "lib"), dir)
	if os.IsExist(err) {
		return nil // another process fetched the same list meanwhile
	}
	return err
}

func project(artifacts []string) (string, error) {
	var pom strings.Builder
	pom.WriteString("<project><modelVersion>4.0.0</modelVersion><groupId>kafsim</groupId>" +
		"<artifactId>jars</artifactId><version>0</version><dependencies>")
	for _, artifact := range artifacts {
		parts := strings.Split(artifact, ":")
		if len(parts) != 3 {
			return "", fmt.Errorf("artifact %q is not group:artifact:version", artifact)
		}
		fmt.Fprintf(&pom, "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>",
			parts[0], parts[1], parts[2])
	}
	pom.WriteString("</dependencies></project>")
	return pom.String(), nil
}
