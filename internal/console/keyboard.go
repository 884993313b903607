package console

import (
	"bytes"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/peterh/liner"
)

// A Keyboard reads lines that the user can edit.
type Keyboard interface {
	// ReadLine returns ErrAborted at Ctrl-C, and io.EOF at Ctrl-D.
	ReadLine(prompt string) (string, error)
	// Remember adds lines to the history.
	Remember(lines []string)
}

// ErrAborted means that the user dropped the line.
var ErrAborted = liner.ErrPromptAborted

// An Editor is the Keyboard of this process. It leaves the terminal alone until it is read.
type Editor struct {
	// History names the file of the history. If it is empty, none is kept.
	History string

	opening func()
	line    atomic.Pointer[liner.State]
}

func (e *Editor) open() *liner.State {
	if line := e.line.Load(); line != nil {
		return line
	}
	if e.opening != nil {
		e.opening()
	}
	line := liner.NewLiner()
	line.SetCtrlCAborts(true)
	line.SetMultiLineMode(true)
	if history, err := os.ReadFile(e.History); err == nil {
		_, _ = line.ReadHistory(bytes.NewReader(history)) // A damaged history is only a shorter one.
	}
	e.line.Store(line)
	return line
}

// ReadLine implements Keyboard.
func (e *Editor) ReadLine(prompt string) (string, error) { return e.open().Prompt(prompt) }

// Remember implements Keyboard.
func (e *Editor) Remember(lines []string) {
	for _, line := range lines {
		e.open().AppendHistory(line)
	}
	var history bytes.Buffer
	if _, err := e.open().WriteHistory(&history); err == nil && e.History != "" {
		_ = os.WriteFile(e.History, history.Bytes(), 0o600) // The prompt works without a history.
	}
}

// Close restores the terminal.
func (e *Editor) Close() {
	if line := e.line.Load(); line != nil {
		_ = line.Close() // Nothing else could restore it.
	}
}

func historyFile() string {
	if name, set := os.LookupEnv("DIRECTLOAD_HISTORY"); set {
		return name
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".directload_history")
}
