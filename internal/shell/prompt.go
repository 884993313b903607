package shell

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/directload/directload/internal/console"
	"github.com/directload/directload/internal/redact"
	"github.com/directload/directload/internal/sql/syntax"
)

// RunPrompt reads statements from the terminal until the user quits or ctx
// ends, and returns the exit status. A value on interrupts cancels the running
// statement.
func (s *Shell) RunPrompt(ctx context.Context, keys console.Keyboard, interrupts <-chan struct{}) (status int) {
	keyboard := &keyboard{editor: keys}
	script := syntax.NewScript(contextReader{ctx, keyboard})
	keyboard.prompt = func() string { return s.prompt(script.Unfinished()) }
	printf(s.Out, "End statements with ; or \\G. Ctrl-C cancels a statement; Ctrl-D or quit leaves.\n\n")
	for {
		piece, err := script.Next(s.Session.Dialect())
		switch {
		case errors.Is(err, console.ErrAborted):
			keyboard.typed = nil
			continue
		case errors.Is(err, io.EOF), syntax.IsQuit(piece.Text):
			printf(s.Out, "Bye\n")
			return 0
		case err != nil:
			PrintError(s.Err, fmt.Errorf("reading the terminal: %w", err), 0)
			return ExitFailure
		}
		keyboard.remember()
		if err := s.runInterruptibly(ctx, piece, interrupts); err != nil {
			PrintError(s.Err, err, 0)
		}
	}
}

func (s *Shell) runInterruptibly(ctx context.Context, piece syntax.Piece, interrupts <-chan struct{}) error {
	for len(interrupts) > 0 {
		<-interrupts // It was meant for an earlier statement.
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-interrupts:
			cancel()
		case <-ctx.Done():
		}
	}()
	return s.run(ctx, piece, true)
}

func (s *Shell) prompt(continued bool) string {
	database := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.C, r) {
			return '?'
		}
		return r
	}, cmp.Or(s.Session.Database(), "(none)"))
	prompt := "directload [" + database + "]> "
	if continued {
		return fmt.Sprintf("%*s", utf8.RuneCountInString(prompt), "-> ")
	}
	return prompt
}

// A keyboard is an io.Reader that prompts for a line whenever it has none.
type keyboard struct {
	editor console.Keyboard
	prompt func() string
	unread bytes.Buffer
	// typed holds the lines since the last entry of the history.
	typed []string
}

func (k *keyboard) Read(data []byte) (int, error) {
	if k.unread.Len() == 0 {
		line, err := k.editor.ReadLine(k.prompt())
		if err != nil {
			return 0, err
		}
		k.unread.WriteString(line + "\n")
		if strings.TrimSpace(line) != "" {
			k.typed = append(k.typed, line)
		}
	}
	return k.unread.Read(data)
}

var (
	password    = regexp.MustCompile(`(?i)password|identified\s+by`)
	lineComment = regexp.MustCompile(`--|#`)
)

// remember adds what was typed to the history, as one line unless a comment would then swallow the rest.
func (k *keyboard) remember() {
	entries, joined := k.typed, strings.Join(k.typed, " ")
	if k.typed = nil; joined == "" || password.MatchString(joined) || redact.Secrets(joined) != joined {
		return
	}
	if !lineComment.MatchString(joined) {
		entries = []string{joined}
	}
	k.editor.Remember(entries)
}
