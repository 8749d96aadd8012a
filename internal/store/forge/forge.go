// Package forge keeps one pull request open for a branch, on GitHub, GitLab, Gitea or Forgejo.
package forge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice.dev/sluice/internal/store/git"
)

const maxTries = 4

// A Text is what a pull request says.
type Text struct{ Title, Body string }

// A Request is the state that the pull request from a branch into the target's should be in.
type Request struct {
	Branch string
	Text
	// Close says that there should be none. The Body is then a clause that gives the reason.
	Close bool
	// IsCurrent is asked before a write. It returns false if another run has changed the branches, whose pull request is then that run's to write.
	IsCurrent func(context.Context) (bool, error)
}

// A Status says what a run did to a pull request.
type Status string

// The outcomes for a pull request.
const (
	Opened    Status = "opened"
	Updated   Status = "updated"
	Unchanged Status = "unchanged"
	Closed    Status = "closed"
)

// A PullRequest is the outcome of [Client.Sync]. Its JSON form is public.
type PullRequest struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Status Status `json:"status"`
}

// A pull is an open pull request, as a forge has it.
type pull struct {
	number int
	url    string
	Text
}

func (p pull) outcome(status Status) *PullRequest {
	return &PullRequest{Number: p.number, URL: p.url, Status: status}
}

// An api is one kind of forge's calls, for one pair of branches.
type api interface {
	// list returns the open pull requests between the branches, and none from a fork.
	list(ctx context.Context) ([]pull, error)
	// emptied returns the last pull request, if the forge closed it because its branch was set back to the target's.
	emptied(ctx context.Context) ([]pull, error)
	create(ctx context.Context, text Text) (pull, error)
	edit(ctx context.Context, number int, text Text) error
	close(ctx context.Context, number int, body string) error
}

// A Client makes one run's calls, one at a time as GitHub asks. The zero Client is ready to use.
type Client struct {
	// sleep replaces the clock in tests.
	sleep func(context.Context, time.Duration)
	// lastWrite is to GitHub. limited holds, by host, a rate limit that the run has given up on.
	lastWrite time.Time
	limited   map[string]error
}

// Sync opens, updates or closes a pull request, and returns nil if there neither is nor was one.
// Each try starts by reading what is open, so a write whose answer was lost is not made twice.
func (c *Client) Sync(ctx context.Context, repository Repository, request Request) (*PullRequest, error) {
	host := repository.server.Host
	if err := c.limited[host]; err != nil {
		return nil, err
	}
	site, err := repository.site()
	if err != nil {
		return nil, err
	}
	token := git.Token(ctx, repository.target, site)
	switch {
	case token == "" && request.Close:
		return nil, nil // The branch has nothing to merge, so one that stays open does no harm.
	case token == "":
		return nil, fmt.Errorf("there is no token for %s: %s", host, git.TokenAdvice(host))
	}
	s, err := newSession(c, repository, token)
	if err != nil {
		return nil, err
	}
	defer s.http.CloseIdleConnections()
	j := &job{Request: request, api: pullsAPI{s, request.Branch}}
	if repository.Kind == GitLab {
		j.api = mergeRequestsAPI{s, request.Branch}
	}
	err = c.retry(ctx, j.reconcile)
	if s.mayBeEmpty(err) {
		err = s.retryOnceFilled(ctx, j)
	}
	if refused, ok := errors.AsType[*statusError](err); ok && refused.rateLimited {
		if c.limited == nil {
			c.limited = map[string]error{}
		}
		c.limited[host] = err
	}
	return j.outcome, err
}

func (c *Client) retry(ctx context.Context, try func(context.Context) error) error {
	for tries := 1; ; tries++ {
		err := try(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		pause, mayPass := pauseAfter(err, tries)
		if !mayPass {
			return err
		}
		if tries == maxTries {
			return fmt.Errorf("after %d tries: %w", tries, err)
		}
		c.pause(ctx, pause)
	}
}

func (c *Client) pause(ctx context.Context, pause time.Duration) {
	if c.sleep != nil {
		c.sleep(ctx, pause)
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}
