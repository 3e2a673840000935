package project

import (
	"bytes"
	"os"
	"testing"
)

func TestTheLogBeginsAnewAtItsLimit(t *testing.T) {
	dir := Dir(t.TempDir())
	file, err := dir.openLog()
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	log := &boundedLog{path: dir.Log(), file: file}
	line := bytes.Repeat([]byte("x"), maxLogBytes/4)
	for i, want := range []int64{1, 2, 3, 4, 1, 2} {
		_, writeErr := log.Write(line)
		if info, err := os.Stat(dir.Log()); err != nil || writeErr != nil || info.Size() != want*int64(len(line)) {
			t.Fatalf("after line %d: %+v, %v, %v", i+1, info, err, writeErr)
		}
	}
}
