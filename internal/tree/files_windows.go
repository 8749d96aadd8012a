package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
)

// readStart reads as much of a file as fits in buffer.
func readStart(name string, buffer []byte) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	n, err := io.ReadFull(file, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return buffer[:n], errors.Join(err, file.Close())
}

// createAll writes files that dir does not have yet.
func createAll(dir string, files []File, _ *stamper) error {
	for _, file := range files {
		if err := create(dir, file); err != nil {
			return err
		}
	}
	return nil
}

func create(dir string, content File) error {
	file, err := os.OpenFile(filepath.Join(dir, content.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = file.Write(content.Data)
	return errors.Join(err, file.Close())
}

// tryLock makes this the only process with a file open. The file goes with the process, however that ends.
func tryLock(name string) (unlock func(), err error) {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return nil, err
	}
	// Access is also denied for a moment while the last holder's file is being deleted.
	const maxDenials = 10
	for denials := 0; ; time.Sleep(50 * time.Millisecond) {
		handle, err := windows.CreateFile(wide, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
		switch {
		case err == nil:
			return func() { _ = windows.CloseHandle(handle) }, nil
		case errors.Is(err, windows.ERROR_SHARING_VIOLATION):
			return nil, errLocked
		case errors.Is(err, windows.ERROR_ACCESS_DENIED) && denials < maxDenials:
			denials++
		default:
			return nil, &fs.PathError{Op: "lock", Path: name, Err: err}
		}
	}
}
