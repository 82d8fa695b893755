package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

const mailto = "mailto:"

// Mail is a mail server, and who alerts are from.
type Mail struct {
	host, from string
	options    []gomail.Option
}

// NewMail reads an address such as smtp://user:password@host:587. Such a server must offer STARTTLS, unless it is on
// this machine or the address ends in ?tls=off. With smtps, TLS is used from the start.
func NewMail(address, from string) (*Mail, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "smtp" && u.Scheme != "smtps" {
		return nil, errors.New("--smtp-url must be like smtp://user:password@mail.example.com:587, or start with smtps://")
	}
	if _, err := mail.ParseAddress(from); err != nil {
		return nil, errors.New("--smtp-from must be an e-mail address")
	}
	m, port := &Mail{host: u.Hostname(), from: from}, "587"
	ip, _ := netip.ParseAddr(m.host) // a name gives the zero address
	login := gomail.SMTPAuthAutoDiscover
	switch {
	case u.Scheme == "smtps":
		m.options, port = append(m.options, gomail.WithSSL()), "465"
	case u.Query().Get("tls") == "off", m.host == "localhost", ip.IsLoopback():
		m.options, login = append(m.options, gomail.WithTLSPolicy(gomail.NoTLS)), gomail.SMTPAuthPlainNoEnc
	}
	number, _ := strconv.Atoi(cmp.Or(u.Port(), port)) // url.Parse has checked it
	m.options = append(m.options, gomail.WithPort(number), gomail.WithTimeout(sendTimeout))
	if password, ok := u.User.Password(); ok {
		m.options = append(m.options, gomail.WithSMTPAuth(login), gomail.WithUsername(u.User.Username()), gomail.WithPassword(password))
	}
	_, err = gomail.NewClient(m.host, m.options...)
	if err != nil {
		return nil, fmt.Errorf("--smtp-url: %w", err)
	}
	return m, nil
}

func recipients(address string) (all []string, err error) {
	list, err := mail.ParseAddressList(strings.TrimPrefix(address, mailto))
	if err != nil || len(list) > maxChoices {
		return nil, problem.Invalid("give up to %d e-mail addresses, with commas between them", maxChoices)
	}
	for _, to := range list {
		all = append(all, to.String())
	}
	return all, nil
}

// sendMail sends plain text. No header holds any words of a user's.
func sendMail(ctx context.Context, s *Service, d *store.Destination, m *message) error {
	if s.Mail == nil {
		return errors.New("the server was started without --smtp-url")
	}
	to, err := recipients(d.URL)
	letter := gomail.NewMsg()
	if err := errors.Join(err, letter.From(s.Mail.from), letter.To(to...)); err != nil {
		return refusal(err.Error())
	}
	letter.Subject(m.heading())
	letter.SetGenHeader("Auto-Submitted", "auto-generated") // so that no absence notice answers it
	letter.SetBodyString(gomail.TypeTextPlain, mailText(m))
	server, err := gomail.NewClient(s.Mail.host, s.Mail.options...)
	if err == nil {
		err = server.DialAndSendWithContext(ctx, letter)
	}
	if failed, ok := errors.AsType[*gomail.SendError](err); ok && failed.ErrorCode() >= 500 {
		return refusal("the mail server refused it: " + err.Error())
	}
	if err != nil {
		return fmt.Errorf("the mail server that --smtp-url names did not take it: %w", err)
	}
	return nil
}

func mailText(m *message) string {
	var text strings.Builder
	for _, it := range m.items {
		fmt.Fprintf(&text, "%s\n%s\n%s\n\n", it.headline(), it.facts(), it.URL)
	}
	if m.more > 0 {
		text.WriteString(m.andMore() + "\n\n")
	}
	return text.String() + "All of " + m.project + ": " + m.projectURL + "\n"
}
