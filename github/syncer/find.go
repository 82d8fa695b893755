package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// readPost reads a text and the files that it links, and drops what an edit has taken out of it.
func (im *importer) readPost(ctx context.Context, t *thread, p *rest.Post, commentID int64) error {
	files := issuetext.FilesIn(im.run.syncer.Access.Site, p.Body)
	var reading *ingest.Reading
	if parse.MayHoldCrash(p.Body) {
		reading, _ = issuetext.ReadLog(strings.NewReader(p.Body)) // a string cannot fail to be read
	}
	if reading != nil || len(files) > 0 {
		if err := im.run.revealMember(ctx, p); err != nil {
			return err
		}
	}
	t.drop(func(f *store.Find) bool {
		linked := slices.ContainsFunc(files, func(file issuetext.File) bool { return file.URL == f.File })
		return f.CommentID == commentID && !linked && (f.File != "" || reading == nil)
	})
	if reading != nil {
		im.record(t, p, &store.Find{CommentID: commentID}, reading)
	}
	for _, file := range files {
		read := slices.ContainsFunc(t.finds, func(f *store.Find) bool {
			return f.File == file.URL && (commentID != 0 || f.CommentID == 0) && (f.Failure == "" || !im.retry || f.CommentID != commentID)
		})
		if read {
			continue
		}
		found := &store.Find{Number: t.Number, CommentID: commentID, File: file.URL}
		reading, err := issuetext.ReadFile(ctx, im.run.syncer.Access, file)
		if im.run.isOwnLimit(err) || ctx.Err() != nil {
			return errors.Join(cmp.Or(ctx.Err(), err), im.save(ctx))
		}
		if err != nil {
			found.Failure = err.Error()
		}
		if reading == nil {
			t.put(found)
		} else {
			im.record(t, p, found, reading)
		}
		// Files can be slow or large, and a page of them may take more than one step.
		if im.run.clock.Since(im.savedAt) > savePeriod {
			if err := im.save(ctx); err != nil {
				return err
			}
			im.threads[t.Number], t.changed = t, false
		}
	}
	return nil
}

// record queues a report for those of a reading's crashes that the issue does not have yet.
func (im *importer) record(t *thread, p *rest.Post, found *store.Find, reading *ingest.Reading) {
	version := t.Version
	if found.CommentID != 0 {
		found.Mention = !t.ownCrash(p, found)
		if stated := issuetext.StatedVersion(p.Body, im.run.sync.Repo.Name); stated != "" || found.Mention {
			version = stated
		}
	}
	version = issuetext.VersionFor(reading, version)
	dumps := issuetext.DumpsOf(reading, version)
	found.Number, found.Digest = t.Number, issuetext.Digest(dumps)
	if old := t.find(found.CommentID, found.File); old != nil && old.Digest == found.Digest {
		return
	}
	found.Mention = found.Mention || im.run.sync.Imported && t.addedAfterClose(p, found, dumps)
	if im.run.sync.Imported {
		found.FoundAt = im.run.clock.Now()
	}
	var quoted []bool
	if found.File == "" && found.CommentID != 0 {
		quoted = issuetext.QuotedIn(p.Body, dumps)
	}
	var fresh []int
	for i, d := range dumps {
		if !t.repeats(found, d, &reading.Crashes()[i], quoted != nil && quoted[i]) {
			fresh, found.Dumps = append(fresh, i), append(found.Dumps, d)
		}
	}
	if found.CommentID == 0 {
		t.dropCopiesOf(found)
	}
	if t.put(found); len(fresh) == 0 {
		return
	}
	submission := ingest.Submission{
		Reading: reading.Only(fresh...), Version: version, URL: p.URL, At: p.CreatedAt, Trusted: p.Trusted(), Quiet: !im.run.sync.Imported,
		Key:   fmt.Sprintf("github %d %d %d %s %s", im.run.sync.Repo.ID, t.Number, found.CommentID, found.File, found.Digest),
		Issue: issuetext.Stored(im.run.sync.Repo, t.Listing), Mention: found.Mention,
	}
	if submission.URL == "" || submission.Validate() != nil {
		submission.URL = submission.Issue.URL
	}
	im.submissions, im.submitted = append(im.submissions, submission), append(im.submitted, found)
}
