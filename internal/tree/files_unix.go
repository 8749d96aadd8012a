//go:build unix

package tree

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Package os spends five more system calls on each file that it opens, and a fleet has 150,000 files.

// readStart reads as much of a file as fits in buffer. It follows no link, and waits for no pipe.
func readStart(name string, buffer []byte) ([]byte, error) {
	fd, err := retry(func() (int, error) {
		return syscall.Open(name, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	n, err := retry(func() (int, error) { return syscall.Read(fd, buffer) })
	if err := errors.Join(err, syscall.Close(fd)); err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return buffer[:n], nil
}

// create writes a file that dir does not have yet, and adds it to a stamp.
func create(dir string, file File, stamp *stamper) error {
	name := dir + "/" + file.Path
	data := file.Data
	fd, err := retry(func() (int, error) {
		return syscall.Open(name, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC, fileMode)
	})
	if err != nil {
		return &fs.PathError{Op: "create", Path: name, Err: err}
	}
	for len(data) > 0 && err == nil {
		var n int
		n, err = retry(func() (int, error) { return syscall.Write(fd, data) })
		data = data[max(n, 0):]
	}
	stamp.addOpen(file.Path, fd)
	if err := errors.Join(err, syscall.Close(fd)); err != nil {
		return &fs.PathError{Op: "write", Path: name, Err: err}
	}
	return nil
}

// tryLock takes a lock that ends with the process, however that ends. Unlocking removes the file.
func tryLock(name string) (unlock func(), err error) {
	for {
		file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, fileMode)
		if err != nil {
			return nil, err
		}
		if _, err := retry(func() (int, error) { return 0, syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }); errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(errLocked, file.Close())
		} else if err != nil {
			return nil, errors.Join(&fs.PathError{Op: "lock", Path: name, Err: err}, file.Close())
		}
		// The last holder removed its file, so the lock counts only if this one still has the name.
		held, errHeld := file.Stat()
		named, errNamed := os.Lstat(name)
		if errHeld == nil && errNamed == nil && os.SameFile(held, named) {
			return func() {
				_ = os.Remove(name) // One that is left does no harm.
				_ = file.Close()
			}, nil
		}
		_ = file.Close()
	}
}

func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}
