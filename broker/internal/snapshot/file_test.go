package snapshot

import (
	"bytes"
	"errors"
	"math"
	"os"
	"slices"
	"testing"
)

func sample(t *testing.T) []byte {
	file, err := os.ReadFile("../../../testdata/state/v1.kafsim")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func read(file []byte) error {
	_, err := Read(bytes.NewReader(file), math.MaxInt64)
	return err
}

type frame struct {
	Key
	value []byte
}

// frames returns a file's frames before its commit.
func frames(t *testing.T, file []byte) (all []frame) {
	for r := bytes.NewReader(file[PreambleSize:]); ; {
		h, value, err := readFrame(r, math.MaxInt64)
		if err != nil {
			t.Fatal(err)
		}
		if h.Kind == KindCommit {
			return all
		}
		all = append(all, frame{h.Key, value})
	}
}

// join returns a file of some frames, with the commit of others.
func join(written, committed []frame) []byte {
	var commit Commit
	for _, f := range committed {
		commit.Digest += NewHeader(f.Key, f.value).Digest()
	}
	file := SnapshotMagic.Preamble()
	for _, f := range append(slices.Clip(written), frame{Key{Kind: KindCommit}, commit.Encode()}) {
		file = append(append(file, NewHeader(f.Key, f.value).Bytes()...), f.value...)
	}
	return file
}

func TestEveryCutAndEveryChangedByteIsNoticed(t *testing.T) {
	file := sample(t)
	for i := range file {
		if err := read(file[:i]); !errors.Is(err, ErrCut) {
			t.Fatalf("cut at %d: %v", i, err)
		}
		file[i] ^= 1 << (i % 8)
		if err := read(file); !errors.Is(err, ErrDamaged) && (i >= len(SnapshotMagic) || !errors.Is(err, ErrForeign)) {
			t.Fatalf("changed at %d: %v", i, err)
		}
		file[i] ^= 1 << (i % 8)
	}
}

func TestWhatALaterReleaseMayWrite(t *testing.T) {
	all := frames(t, sample(t))
	with := func(f frame) []byte { return join(append(all, f), append(all, f)) }
	for name, test := range map[string]struct {
		file []byte
		want error
	}{
		"the same":         {join(all, all), nil},
		"an optional kind": {with(frame{Key{Kind: 200}, []byte("anything")}), nil},
		"a needed kind":    {with(frame{Key{Kind: 100}, nil}), ErrTooNew},
		"a field":          {with(frame{Key{Kind: KindCluster}, []byte{0xa1, 0x18, 99, 1}}), ErrTooNew},
		"a version":        {appendChecksum(be.AppendUint16([]byte(SnapshotMagic), Version+1)), ErrTooNew},
		"a missing frame":  {join(all[:len(all)-1], all), ErrDamaged},
		"trailing bytes":   {append(join(all, all), 0), ErrDamaged},
	} {
		if err := read(test.file); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}
