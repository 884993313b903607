package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"os/exec"
)

// A digest stands for lines in any order.
type digest struct{ lines, bytes, sum uint64 }

var digestSeed = maphash.MakeSeed()

// add keeps 32 bits of each line's hash, so that the sum does not overflow and can be halved.
func (d *digest) add(line []byte) {
	*d = digest{d.lines + 1, d.bytes + uint64(len(line)) + 1, d.sum + maphash.Bytes(digestSeed, line)>>32}
}

// halved stands for one of each, if every line came twice.
func (d digest) halved() digest { return digest{d.lines / 2, d.bytes / 2, d.sum / 2} }

func eachLineOf(r io.Reader, use func(line []byte) error) (err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<20), 4<<20)
	for err == nil && lines.Scan() {
		err = use(lines.Bytes())
	}
	return cmp.Or(err, lines.Err())
}

func eachLineOfFile(path string, use func(line []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(eachLineOf(file, use), file.Close())
}

func digestOfFile(path string) (digest, error) {
	var d digest
	err := eachLineOfFile(path, func(line []byte) error { d.add(line); return nil })
	return d, err
}

func digestOf(r io.Reader) (digest, error) {
	var d digest
	err := eachLineOf(r, func(line []byte) error { d.add(line); return nil })
	return d, err
}

func checkRows(dump *exec.Cmd, want digest) error {
	var messages bytes.Buffer
	dump.Stderr = &messages
	out, err := dump.StdoutPipe()
	if err := cmp.Or(err, dump.Start()); err != nil {
		return err
	}
	got, err := digestOf(out)
	if err := cmp.Or(err, dump.Wait()); err != nil {
		return fmt.Errorf("reading its rows back: %w\n%s", err, &messages)
	}
	if got != want {
		return fmt.Errorf("its rows are not those of the input: %+v, want %+v", got, want)
	}
	return nil
}
