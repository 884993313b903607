package caller

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/directload/directload/loaderr"
)

// Confine returns the files beneath a folder, which is also where relative
// names start. Links and .. work only while they stay beneath it. The hidden
// files and folders are out of reach by any name. With no folder, all files are.
func Confine(folder string, hidden ...string) (Files, error) {
	c := &confined{}
	if folder == "" {
		return c, nil
	}
	for _, name := range hidden {
		info, err := os.Stat(name)
		if err != nil {
			return nil, err
		}
		c.hidden = append(c.hidden, info)
	}
	absolute, err := filepath.Abs(folder)
	if err == nil {
		c.top, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return nil, err
	}
	for above, below := c.top, ""; above != below; above, below = filepath.Dir(above), above {
		info, err := os.Stat(above)
		switch {
		case err != nil:
			return nil, err
		case !info.IsDir():
			return nil, errors.New("it is not a folder")
		case c.hides(info):
			return nil, errors.New("it lies within the data directory")
		}
	}
	return c, nil
}

type confined struct {
	// top has no links in it.
	top    string
	hidden []fs.FileInfo
}

func (c *confined) hides(info fs.FileInfo) bool {
	return slices.ContainsFunc(c.hidden, func(hidden fs.FileInfo) bool { return os.SameFile(hidden, info) })
}

// refuse gives one answer for all that is out of reach, whether it exists or not.
func (c *confined) refuse(name string) error {
	if c.top == "" {
		return loaderr.New(loaderr.OptionPrevents, "File %s is out of reach, since the server has no --secure-file-priv: send the file with LOAD DATA LOCAL, or start the server with that flag", loaderr.Quote(name))
	}
	return loaderr.New(loaderr.OptionPrevents, "File %s is out of reach: --secure-file-priv allows only what lies in %s, and never the server's own data", loaderr.Quote(name), loaderr.Quote(c.top))
}

// followed replaces the links in as much of a path as exists.
func followed(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if folder := filepath.Dir(path); folder != path {
		return filepath.Join(followed(folder), filepath.Base(path))
	}
	return path
}

// A place is a name within an open folder.
type place struct {
	*os.Root
	base string
}

func (p place) close() { _ = p.Close() } // A folder has nothing to flush.

// find opens the folder of a file. It decides by the path with its links
// followed, and then goes down that path without following any, so that a link
// which appears meanwhile leads nowhere.
func (c *confined) find(name string) (place, error) {
	const longestPath = 4096
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.top, path)
	}
	if c.top == "" || len(path) > longestPath {
		return place{}, c.refuse(name)
	}
	within, err := filepath.Rel(c.top, followed(filepath.Clean(path)))
	if err != nil || !filepath.IsLocal(within) {
		return place{}, c.refuse(name)
	}
	steps := strings.Split(within, string(filepath.Separator))
	folder, err := os.OpenRoot(c.top)
	for ; err == nil && len(steps) > 1; steps = steps[1:] {
		folder, err = c.descend(place{folder, steps[0]}, name)
	}
	return place{folder, steps[0]}, err
}

// descend closes a place's folder, and opens the one at the place.
func (c *confined) descend(p place, name string) (*os.Root, error) {
	defer p.close()
	entry, err := c.inspect(p, name)
	if err != nil {
		return nil, err
	}
	folder, err := p.OpenRoot(p.base)
	if err != nil {
		return nil, err
	}
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(entry, opened) {
		return nil, errors.Join(c.refuse(name), folder.Close())
	}
	return folder, nil
}

func (c *confined) inspect(p place, name string) (fs.FileInfo, error) {
	info, err := p.Lstat(p.base)
	if err == nil && (info.Mode()&fs.ModeSymlink != 0 || c.hides(info)) {
		return nil, c.refuse(name)
	}
	return info, err
}

func (c *confined) Stat(name string) (fs.FileInfo, error) {
	p, err := c.find(name)
	if err != nil {
		return nil, err
	}
	defer p.close()
	return c.inspect(p, name)
}

func (c *confined) Lstat(name string) (fs.FileInfo, error) { return c.Stat(name) }

func (c *confined) SameFile(a, b string) bool { return sameFile(c, a, b) }

func (c *confined) Abs(name string) (string, error) { return "", c.refuse(name) }

func (c *confined) OpenFile(name string, flag int, perm fs.FileMode) (File, error) {
	p, err := c.find(name)
	if err != nil {
		return nil, err
	}
	defer p.close()
	var entry fs.FileInfo
	if flag&os.O_EXCL == 0 {
		if entry, err = c.inspect(p, name); err != nil {
			return nil, err
		}
	}
	file, err := p.OpenFile(p.base, flag, perm)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || entry != nil && !os.SameFile(entry, opened) {
		return nil, errors.Join(c.refuse(name), file.Close())
	}
	return file, nil
}

func (c *confined) entries(folder string) ([]fs.DirEntry, error) {
	p, err := c.find(folder)
	if err != nil {
		return nil, err
	}
	opened, err := c.descend(p, folder)
	if err != nil {
		return nil, err
	}
	defer place{Root: opened}.close()
	return fs.ReadDir(opened.FS(), ".")
}

func (c *confined) Names(folder string) ([]string, error) { return namesOf(c.entries(folder)) }

func (c *confined) Glob(pattern string) ([]string, error) {
	return fs.Glob(searched{c}, filepath.ToSlash(pattern))
}

// searched is what fs.Glob needs of the files. It must have no Glob, which that would call.
type searched struct{ files *confined }

func (s searched) Open(name string) (fs.File, error)          { return s.files.OpenFile(name, os.O_RDONLY, 0) }
func (s searched) Stat(name string) (fs.FileInfo, error)      { return s.files.Stat(name) }
func (s searched) ReadDir(name string) ([]fs.DirEntry, error) { return s.files.entries(name) }

func (c *confined) Link(from, to string) error { return c.beside(from, to, (*os.Root).Link) }

func (c *confined) Rename(from, to string) error { return c.beside(from, to, (*os.Root).Rename) }

// beside gives a file another name in its folder.
func (c *confined) beside(from, to string, name func(*os.Root, string, string) error) error {
	if filepath.Dir(from) != filepath.Dir(to) {
		return c.refuse(to)
	}
	p, err := c.find(from)
	if err != nil {
		return err
	}
	defer p.close()
	return name(p.Root, p.base, filepath.Base(to))
}

func (c *confined) Remove(name string) error {
	p, err := c.find(name)
	if err != nil {
		return err
	}
	defer p.close()
	if _, err := c.inspect(p, name); err != nil {
		return err
	}
	return p.Remove(p.base)
}
