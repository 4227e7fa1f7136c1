package stores

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/seqdav/seqdav/fs"
)

// Locate returns the URL by which Hadoop knows a name in the tree that mounts make.
func Locate(mounts []Mount, name string) (string, error) {
	var holder *Mount
	for i, m := range mounts {
		if fs.Within(name, m.Path) && (holder == nil || fs.Within(m.Path, holder.Path)) {
			holder = &mounts[i]
		}
	}
	if holder == nil {
		return "", fmt.Errorf("no store holds %s", name)
	}
	if holder.Path != "." {
		name = strings.TrimPrefix(name, holder.Path)
	}
	if !holder.IsRemote() {
		root, err := filepath.Abs(holder.Root)
		return "file://" + path.Join("/", filepath.ToSlash(root), name), err
	}
	u, err := holder.url()
	if err != nil {
		return "", err
	}
	return map[string]string{"hdfs": "hdfs://", "s3": "s3a://"}[u.Scheme] + u.Host + path.Join(u.Path, name), nil
}
