//go:build unix

package tree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"golang.org/x/sys/unix"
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

// createAll writes files that dir does not have yet, and adds them to a stamp. It opens each folder once for a run of its files.
func createAll(dir string, files []File, stamp *stamper) error {
	for len(files) > 0 {
		folder, _ := path.Split(files[0].Path)
		fd, err := retry(func() (int, error) {
			return unix.Open(dir+"/"+folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		})
		if err != nil {
			return &fs.PathError{Op: "open", Path: dir + "/" + folder, Err: err}
		}
		for err == nil && len(files) > 0 {
			own, name := path.Split(files[0].Path)
			if own != folder {
				break
			}
			err = create(fd, name, files[0], stamp)
			if err != nil {
				err = &fs.PathError{Op: "write", Path: dir + "/" + files[0].Path, Err: err}
			}
			files = files[1:]
		}
		if err := errors.Join(err, unix.Close(fd)); err != nil {
			return err
		}
	}
	return nil
}

func create(folder int, name string, file File, stamp *stamper) error {
	fd, err := retry(func() (int, error) {
		return unix.Openat(folder, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, fileMode)
	})
	if err != nil {
		return err
	}
	data := file.Data
	for len(data) > 0 && err == nil {
		var n int
		n, err = retry(func() (int, error) { return syscall.Write(fd, data) })
		data = data[max(n, 0):]
	}
	stamp.addOpen(file.Path, fd)
	return errors.Join(err, syscall.Close(fd))
}

// tryLock takes a lock that ends with the process, however that ends. Unlocking removes the file.
func tryLock(name string) (unlock func(), err error) {
	for {
		file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, fileMode)
		if err != nil {
			return nil, err
		}
		_, err = retry(func() (int, error) { return 0, syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) })
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(errLocked, file.Close())
		}
		if err != nil {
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
