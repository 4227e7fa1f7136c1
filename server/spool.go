package server

import (
	"bytes"
	"context"
	"io"

	"github.com/seqdav/seqdav/fs"
)

// maxInMemory is the size past which an append waits in a temporary file.
const maxInMemory = 1 << 20

// A spool holds a body until its turn comes, so that a slow client holds up nobody.
type spool struct {
	server *Server
	ctx    context.Context
	name   string

	size   int64
	last   byte
	memory bytes.Buffer
	temp   string
	writer fs.Writer
	file   fs.File
}

func (p *spool) Write(data []byte) (n int, err error) {
	if len(data) > 0 {
		p.last = data[len(data)-1]
	}
	if p.size += int64(len(data)); p.size <= maxInMemory {
		return p.memory.Write(data)
	}
	if p.temp == "" {
		p.temp = fs.TempName(p.name)
		if p.writer, err = p.server.create(p.ctx, p.name, p.temp); err != nil {
			return 0, err
		}
	}
	return p.writer.Write(data)
}

func (p *spool) firstLine() []byte {
	for line := range bytes.Lines(p.memory.Bytes()) {
		return line
	}
	return nil
}

func (p *spool) open() (_ io.Reader, err error) {
	if p.writer == nil {
		return &p.memory, nil
	}
	if _, err := p.writer.Commit(); err != nil {
		return nil, needParent(p.name, err)
	}
	if p.file, err = p.server.Stored.Open(p.ctx, p.temp); err != nil {
		return nil, needParent(p.name, err)
	}
	return io.MultiReader(&p.memory, io.NewSectionReader(p.file, 0, p.file.Info().Size)), nil
}

func (p *spool) close() {
	if p.file != nil {
		_ = p.file.Close()
	}
	if p.writer != nil {
		p.writer.Abort()
		p.server.discard(p.ctx, p.temp)
	}
}
