package pages

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/upload"
)

// maxPasteText bounds the memory of a form's fields together. Its files, and a longer text, are read as they arrive.
const maxPasteText = 10 << 20

// A pasteForm is the paste form as it was sent, and as it is shown again.
type pasteForm struct {
	text, project, version string
	// carried is the crashes of the files that were sent. A browser will not choose those again by itself.
	carried string
	// key is the same for both posts of a double click, so that they store one report.
	key string

	// wasSignedIn says that the page was opened by someone who was signed in.
	wasSignedIn bool

	// guessed is the project that the crash seems to be from, if none was typed.
	guessed string

	// These say which button was pressed.
	onlyCheck, withoutVersion bool
	use, create               string // a project's name
	// mistyped is the project that the buttons use and create were offered for.
	mistyped string

	// projects are those that the user can choose from.
	projects []app.Scope
	// These say what the page asks for.
	askProject, askVersion bool
	// likelyProject is offered on a button: the one that project may be a typo of, or a public one that was guessed.
	likelyProject app.Scope
	// fillsPage says that no answer stands above the form, which the focus would scroll away from.
	fillsPage     bool
	otherLanguage bool
}

func (f *pasteForm) set(name, value string) {
	switch name {
	case "text":
		f.text = browserText(value)
	case "carried":
		f.carried = browserText(value)
	case "project":
		f.project = projectName(value)
	case "version":
		f.version = strings.TrimSpace(value)
	case "key":
		f.key = value
	case "signed-in":
		f.wasSignedIn = value != ""
	case "check":
		f.onlyCheck = value != ""
	case "without-version":
		f.withoutVersion = value != ""
	case "use":
		f.use = value
	case "mistyped":
		f.mistyped = value
	case "create":
		f.create = value
	}
}

// browserText undoes the line ends that a browser gives every field.
func browserText(value string) string { return strings.ReplaceAll(value, "\r\n", "\n") }

// receive reads the form's fields, and the crashes of its text and files. It calls admit before
// any of that work. After a refusal it still reads the fields, so that they can be shown again.
func (f *pasteForm) receive(r *http.Request, body *upload.Upload, admit func() error) (*ingest.Reading, error) {
	// The upload reads the original request's body, so the form is parsed on a copy.
	sent := r.WithContext(r.Context())
	sent.Body = body
	var err error
	if parts, notMultipart := sent.MultipartReader(); notMultipart == nil {
		err = f.receiveParts(parts, body, admit)
	} else if err = sent.ParseForm(); err == nil {
		for name := range sent.PostForm {
			f.set(name, sent.PostForm.Get(name))
		}
	} else {
		err = formProblem(err)
	}
	if err == nil {
		err = admit()
	}
	if err != nil {
		return nil, err
	}
	return f.read(body)
}

func (f *pasteForm) receiveParts(parts *multipart.Reader, body *upload.Upload, admit func() error) (refusal error) {
	room := int64(maxPasteText)
	for {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // one that is wrapped means that the form was cut
			return refusal
		case err != nil:
			return cmp.Or(refusal, formProblem(err))
		case part.FileName() == "":
			value, err := io.ReadAll(io.LimitReader(part, room+1))
			switch {
			case err != nil: // half a log would pass for the whole, and lack its end
				return cmp.Or(refusal, formProblem(err))
			case int64(len(value)) <= room:
				room -= int64(len(value))
				f.set(part.FormName(), string(value))
			case part.FormName() != "text":
				return errTextTooLarge
			case refusal == nil:
				refusal = addFile(body, admit, "", io.MultiReader(bytes.NewReader(value), part))
			}
		case body.CheckLength() != nil: // the fields come first, and the rest need not be waited for
			return body.CheckLength()
		case refusal == nil:
			refusal = addFile(body, admit, part.FileName(), part)
		}
	}
}

func addFile(body *upload.Upload, admit func() error, name string, file io.Reader) error {
	if err := admit(); err != nil {
		return err
	}
	return fileProblem(body.AddFile(name, file))
}

// read adds the form's texts to the files that have been read.
func (f *pasteForm) read(body *upload.Upload) (*ingest.Reading, error) {
	if f.carried != "" {
		if err := body.AddFile("", strings.NewReader(f.carried)); err != nil {
			return nil, err
		}
	}
	reading, err := body.Reading()
	f.carried = ""
	if err == nil {
		f.carried = reading.Text()
	}
	if strings.TrimSpace(f.text) == "" {
		return reading, err
	}
	if err := body.AddFile("", strings.NewReader(f.text)); err != nil {
		return nil, err
	}
	return body.Reading()
}

var errTextTooLarge = problem.New(http.StatusRequestEntityTooLarge, "pasted text is limited to 10 MiB: choose the log as a file instead")

func formProblem(err error) error {
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		return refusal
	}
	if strings.Contains(err.Error(), "too large") { // net/http has no error value for it
		return errTextTooLarge
	}
	return problem.New(http.StatusBadRequest, "the form did not arrive whole: send it again")
}

// fileProblem tells a form that ends inside a file from a fault of the server's.
func fileProblem(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return formProblem(err)
	}
	return err
}

// uploadLimit lets the browser refuse a form that is too large, which the server could not send back.
func uploadLimit(user auth.User) int64 {
	if user.Vouched() {
		return upload.TrustedLimit
	}
	return upload.StrangerLimit
}
