package spark

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"time"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

const (
	// programsDir holds a copy of each version of the program that has lately been run.
	programsDir = catalog.Dir + "/" + fs.ReservedPrefix + "programs"
	programLife = 24 * time.Hour
)

// install makes the program available to the session's tasks.
func (c *client) install(ctx context.Context) error {
	return c.installing.do(func() error {
		if err := c.connect(ctx); err != nil {
			return err
		}
		name, err := c.storeProgram(ctx)
		if err != nil {
			return fmt.Errorf("cannot put seqdav in the store for Spark's tasks: %w", err)
		}
		c.program = path.Base(name)
		return errors.Join(fs.MkdirAll(ctx, c.Store, c.dir), c.addFile(ctx, name))
	})
}

// addFile puts a stored file in the folder of each task.
func (c *client) addFile(ctx context.Context, name string) error {
	location, err := c.Locate(name)
	if err == nil {
		err = c.session.Exec(ctx, fmt.Sprintf(`ADD FILE "%s"`, location))
	}
	if err != nil {
		return fmt.Errorf("the cluster cannot read %s, and it has to share the store: %w", location, err)
	}
	return nil
}

func (c *client) storeProgram(ctx context.Context) (name string, _ error) {
	program, err := c.openProgram()
	if err != nil {
		return "", err
	}
	defer program.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, program)
	if err != nil {
		return "", err
	}
	name = fmt.Sprintf("%s/seqdav-%x", programsDir, hash.Sum(nil)[:16])
	if _, err := c.Store.Stat(ctx, name); !fs.Absent(err) {
		return name, err
	}
	if err := fs.MkdirAll(ctx, c.Store, programsDir); err != nil {
		return "", err
	}
	others, _ := c.Store.List(ctx, programsDir) // or else they go next time
	for _, other := range others {
		if time.Since(other.ModTime) > programLife {
			c.discard(path.Join(programsDir, other.Name))
		}
	}
	_, err = fs.Save(ctx, c.Store, name, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(program, 0, size))
		return err
	})
	return name, err
}

func (c Config) openProgram() (*os.File, error) {
	if c.Program != "" {
		return os.Open(c.Program)
	}
	if runtime.GOOS == "windows" {
		return nil, errors.New("they cannot run the one for Windows: set spark.program to the seqdav of the Linux release")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Open(self)
}
