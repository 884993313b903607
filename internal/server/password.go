package server

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"github.com/directload/directload/loaderr"
)

// PasswordVariable names the environment variable that holds the password.
const PasswordVariable = "DIRECTLOAD_PASSWORD"

// StoredPassword returns the password in a file, which it makes if there is none.
func StoredPassword(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return makePassword(path)
	} else if err != nil {
		return "", err
	}
	if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return "", loaderr.New(loaderr.BadArgument, "Others have access to the password in %s: remove the file to have a new one made, or set its mode to 600", loaderr.Quote(path))
	}
	content, err := os.ReadFile(path)
	password := strings.TrimRight(string(content), "\r\n")
	if err == nil && password == "" {
		return "", loaderr.New(loaderr.BadArgument, "The password in %s is empty: remove the file to have one made", loaderr.Quote(path))
	}
	return password, err
}

func makePassword(path string) (string, error) {
	password, draft := rand.Text(), path+".new"
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(password + "\n")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	return password, os.Rename(draft, path)
}
