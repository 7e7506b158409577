package aionet

import (
	"context"
	"io/fs"
	"net"
	"os"
	"strings"
)

// listenAtPath listens on a Unix socket, in place of one that a dead server has left.
func listenAtPath(ctx context.Context, config *net.ListenConfig, path string) (net.Listener, error) {
	l, err := config.Listen(ctx, "unix", path)
	if err != nil && socketFile(path) != nil && removeIfDead(ctx, path) {
		l, err = config.Listen(ctx, "unix", path)
	}
	if err != nil {
		return nil, err
	}
	return guardFile(l), nil
}

// socketFile returns the socket that is at path, or nil.
func socketFile(path string) fs.FileInfo {
	if strings.HasPrefix(path, "@") { // an abstract name
		return nil
	}
	file, err := os.Lstat(path)
	// On Windows, SameFile goes by the path the first time that it is given a file.
	if err != nil || file.Mode().Type() != fs.ModeSocket || !os.SameFile(file, file) {
		return nil
	}
	return file
}

// removeIfDead reports whether listening at path is worth another try.
func removeIfDead(ctx context.Context, path string) bool {
	// Of two servers that find it dead together, one would remove the other's new socket.
	defer lockFolderOf(ctx, path)()
	if socketFile(path) == nil {
		return true
	}
	probe, err := new(net.Dialer).DialContext(ctx, probeNetwork, path)
	if err == nil {
		probe.Close()
	}
	return refused(err) && os.Remove(path) == nil
}

// A fileListener leaves the file at its path alone if that is no longer its own. Package
// net would remove a successor's.
type fileListener struct {
	*net.UnixListener
	file fs.FileInfo
}

// guardFile returns l, as a fileListener if it is a Unix socket.
func guardFile(l net.Listener) net.Listener {
	if u, ok := l.(*net.UnixListener); ok {
		return fileListener{u, socketFile(u.Addr().String())}
	}
	return l
}

func (l fileListener) Close() error {
	if !os.SameFile(l.file, socketFile(l.Addr().String())) {
		l.SetUnlinkOnClose(false)
	}
	return l.UnixListener.Close()
}
