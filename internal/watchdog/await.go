package watchdog

import (
	"context"
	"fmt"
)

// Await runs work, and stops waiting for it when ctx ends, since an evaluation of CUE cannot be cancelled.
// A panic in work becomes its error.
func Await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if fault := recover(); fault != nil {
				err = PanicError(fault)
			}
			done <- err
		}()
		value, err = work()
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil { // Otherwise work failed only because ctx ended.
			return value, err
		}
	case <-ctx.Done():
	}
	return zero, context.Cause(ctx)
}

// PanicError describes a recovered panic, so that no user sees a stack trace.
func PanicError(fault any) error {
	return fmt.Errorf("this is a fault in Sluice, and worth reporting: %v", fault)
}
