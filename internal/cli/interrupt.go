package cli

import "context"

// interruptible stops waiting for work when ctx ends, since an evaluation of CUE cannot be cancelled.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if fault := recover(); fault != nil {
				err = ownFault(fault)
			}
			done <- err
		}()
		value, err = work()
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil { // Otherwise its failures are only echoes of the end.
			return value, err
		}
	case <-ctx.Done():
	}
	return zero, context.Cause(ctx)
}
