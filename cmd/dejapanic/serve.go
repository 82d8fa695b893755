package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/dejapanic/dejapanic/alert"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/demo"
	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/maintain/mirror"
	"github.com/dejapanic/dejapanic/source/modules"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/auth"
)

type serveCommand struct {
	Addr string `env:"DEJAPANIC_ADDR" default:"127.0.0.1:8080" help:"The address to listen on."`
	databaseFlag
	AdminToken          string     `env:"DEJAPANIC_ADMIN_TOKEN" placeholder:"TOKEN" help:"The administrator's token. Without it, each start prints a one-time sign-in link."`
	BaseURL             string     `env:"DEJAPANIC_BASE_URL" placeholder:"URL" help:"Where people reach the server, such as https://crashes.example.com."`
	TrustedProxies      []string   `env:"DEJAPANIC_TRUSTED_PROXIES" placeholder:"CIDR" help:"Proxies whose X-Forwarded-For is believed."`
	RateLimit           uint16     `env:"DEJAPANIC_RATE_LIMIT" default:"30" help:"Reports a minute from one address without a token; 0 for no limit."`
	RetentionDays       uint16     `env:"DEJAPANIC_RETENTION_DAYS" placeholder:"DAYS" help:"Drop the text of older reports, but for each signature's sample. Counts stay."`
	ReportRetentionDays uint16     `env:"DEJAPANIC_REPORT_RETENTION_DAYS" placeholder:"DAYS" help:"Delete older reports altogether, but for samples and those of issues. Counts stay."`
	StrangerBudget      uint16     `env:"DEJAPANIC_STRANGER_BUDGET" default:"64" placeholder:"MIB" help:"MiB a day that reports without a token may store in one project."`
	SourceDir           string     `env:"DEJAPANIC_SOURCE_DIR" placeholder:"DIR" predictor:"folder" help:"Where to mirror projects' repositories. By default beside a SQLite file, or in your cache directory."`
	SourceByDefault     bool       `env:"DEJAPANIC_SOURCE_BY_DEFAULT" default:"true" negatable:"" help:"Read each project's repository on GitHub, where the server can, until a maintainer chooses."`
	GoProxy             string     `name:"goproxy" env:"DEJAPANIC_GOPROXY" placeholder:"URL" help:"A module proxy, https or file, for the code of dependencies that crash. GOPRIVATE is heeded."`
	SourceCache         uint32     `env:"DEJAPANIC_SOURCE_CACHE" default:"2048" placeholder:"MIB" help:"MiB that those mirrors may take together."`
	MetricsAddr         string     `env:"DEJAPANIC_METRICS_ADDR" placeholder:"ADDR" help:"Also serve Prometheus metrics here, without a token."`
	LogLevel            slog.Level `env:"DEJAPANIC_LOG_LEVEL" default:"info" predictor:"level" help:"debug (every request), info, warn or error."`
	LogFormat           string     `env:"DEJAPANIC_LOG_FORMAT" enum:"text,json" default:"text" help:"text or json."`
	Demo                bool       `env:"DEJAPANIC_DEMO" help:"Serve a throwaway database of sample crashes, and leave --db alone."`

	GitHubURL           string        `name:"github-url" group:"GitHub" env:"DEJAPANIC_GITHUB_URL" default:"https://github.com" help:"Your Enterprise server, if any."`
	GitHubToken         string        `name:"github-token" group:"GitHub" env:"DEJAPANIC_GITHUB_TOKEN,GITHUB_TOKEN" placeholder:"TOKEN" help:"A token for reading, and if you opt in writing, issues."`
	GitHubAppID         int64         `name:"github-app-id" group:"GitHub" env:"DEJAPANIC_GITHUB_APP_ID" and:"app" placeholder:"ID" help:"Act as this GitHub App where it is installed."`
	GitHubAppKey        string        `name:"github-app-key" group:"GitHub" env:"DEJAPANIC_GITHUB_APP_KEY" and:"app" placeholder:"FILE" help:"The file with that App's private key."`
	GitHubWebhookSecret string        `name:"github-webhook-secret" group:"GitHub" env:"DEJAPANIC_GITHUB_WEBHOOK_SECRET" placeholder:"SECRET" help:"Turns on the webhook at /webhooks/github."`
	GitHubPoll          time.Duration `name:"github-poll" group:"GitHub" env:"DEJAPANIC_GITHUB_POLL" default:"5m" help:"How often to ask GitHub what has changed."`
	GitHubWriteLimit    uint16        `name:"github-write-limit" group:"GitHub" env:"DEJAPANIC_GITHUB_WRITE_LIMIT" default:"20" help:"Writes an hour for a project that has opted in."`
	GitHubClientID      string        `name:"github-client-id" group:"GitHub" env:"DEJAPANIC_GITHUB_CLIENT_ID" and:"client" placeholder:"ID" help:"Turns on signing in with GitHub."`
	GitHubClientSecret  string        `name:"github-client-secret" group:"GitHub" env:"DEJAPANIC_GITHUB_CLIENT_SECRET" and:"client" placeholder:"SECRET" help:"That client's secret."`
	GitHubScopes        []string      `name:"github-scopes" group:"GitHub" env:"DEJAPANIC_GITHUB_SCOPES" placeholder:"SCOPE" help:"Scopes to ask for at sign-in. An OAuth App needs repo to see private repositories."`

	OIDCIssuer       string `name:"oidc-issuer" group:"For a team" env:"DEJAPANIC_OIDC_ISSUER" and:"oidc" placeholder:"URL" help:"Turns on signing in with this OpenID Connect provider."`
	OIDCClientID     string `name:"oidc-client-id" group:"For a team" env:"DEJAPANIC_OIDC_CLIENT_ID" and:"oidc" placeholder:"ID" help:"This server's client there."`
	OIDCClientSecret string `name:"oidc-client-secret" group:"For a team" env:"DEJAPANIC_OIDC_CLIENT_SECRET" and:"oidc" placeholder:"SECRET" help:"That client's secret."`
	SMTPURL          string `name:"smtp-url" group:"For a team" env:"DEJAPANIC_SMTP_URL" and:"smtp" placeholder:"URL" help:"A mail server for alerts, as smtp://user:password@host:587 or smtps://."`
	SMTPFrom         string `name:"smtp-from" group:"For a team" env:"DEJAPANIC_SMTP_FROM" and:"smtp" placeholder:"ADDRESS" help:"Whom that mail is from."`
}

func (*serveCommand) Help() string {
	return `Examples:

    dejapanic serve
    dejapanic serve --demo
    DEJAPANIC_ADMIN_TOKEN=... dejapanic serve --db postgres://db.example.com/crashes --base-url https://crashes.example.com`
}

func (c *serveCommand) Run() error {
	c.setUpLog()
	web.TuneCollector()
	config, err := c.config()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Addr)
	if err != nil {
		return fmt.Errorf("%w: choose another address, such as --addr 127.0.0.1:8081", err)
	}
	defer listener.Close()
	config.ListenURL = listenURL(listener)
	if c.Demo {
		dir, err := os.MkdirTemp("", "dejapanic-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		config.Database, config.Source.Dir = filepath.Join(dir, "demo.db"), dir
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := c.checkFolder(); err != nil && !c.Demo {
		return err
	}
	s, err := web.New(ctx, config)
	if err != nil {
		return err
	}
	defer s.Close()
	if c.Demo {
		if err := demo.AddSource(ctx, s.Store, s.Source, filepath.Join(config.Source.Dir, "shelf.git")); err != nil {
			slog.Warn("the demo shows no code", "error", err)
		}
		if err := demo.Fill(ctx, s.Store, s.Ingest); err != nil {
			return fmt.Errorf("fill the demo: %w", err)
		}
	}
	if c.MetricsAddr != "" {
		metrics, err := net.Listen("tcp", c.MetricsAddr)
		if err != nil {
			return fmt.Errorf("%w: choose another address with --metrics-addr", err)
		}
		defer metrics.Close()
		go s.ServeMetrics(metrics) //nolint:errcheck // it ends with its listener
	}
	if err := c.greet(ctx, s, config); err != nil {
		return err
	}
	return s.Serve(ctx, listener)
}

func (c *serveCommand) setUpLog() {
	opts := &slog.HandlerOptions{Level: c.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, opts)
	if c.LogFormat == "json" {
		handler = slog.NewJSONHandler(os.Stderr, opts)
	}
	slog.SetDefault(slog.New(handler))
}

func (c *serveCommand) config() (config web.Config, err error) {
	config = web.Config{
		Database: c.DB, BaseURL: strings.TrimRight(c.BaseURL, "/"), AdminToken: strings.TrimSpace(c.AdminToken),
		PasteRate: int(c.RateLimit), Retention: time.Duration(c.RetentionDays) * 24 * time.Hour, Version: buildVersion(), Demo: c.Demo,
		ReportRetention: time.Duration(c.ReportRetentionDays) * 24 * time.Hour, StrangerBudget: int64(c.StrangerBudget) << 20,
		Source: mirror.Config{Dir: c.SourceDir, Limit: int64(c.SourceCache) << 20, OnlyChosen: !c.SourceByDefault || c.Demo},
		SignIn: auth.GitHubConfig{ClientID: c.GitHubClientID, ClientSecret: c.GitHubClientSecret, Scopes: c.GitHubScopes},
		OIDC:   auth.OIDCConfig{Issuer: strings.TrimSpace(c.OIDCIssuer), ClientID: strings.TrimSpace(c.OIDCClientID), ClientSecret: strings.TrimSpace(c.OIDCClientSecret)},
	}
	if u, err := url.Parse(config.BaseURL); c.BaseURL != "" && (err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.Path != "") {
		return config, fmt.Errorf("--base-url %q must be a scheme and a host with no path, like https://crashes.example.com", c.BaseURL)
	}
	if u, err := url.Parse(config.OIDC.Issuer); c.OIDCIssuer != "" && (err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "") {
		return config, fmt.Errorf("--oidc-issuer %q must be an address, like https://accounts.example.com", c.OIDCIssuer)
	}
	if c.SMTPURL != "" {
		if config.Mail, err = alert.NewMail(c.SMTPURL, c.SMTPFrom); err != nil {
			return config, err
		}
	}
	dependencies := &modules.Reader{Private: modules.FromEnvironment().Private} // the machine's own modules are no project's business
	if err := dependencies.UseProxy(c.GoProxy); err != nil {
		return config, err
	}
	config.Source.Dependencies = dependencies
	if c.SourceCache == 0 {
		return config, errors.New("--source-cache must be at least 1: to mirror nothing, use --no-source-by-default")
	}
	if c.StrangerBudget == 0 {
		return config, errors.New("--stranger-budget must be at least 1: to take nothing from strangers, make the project private")
	}
	for _, text := range c.TrustedProxies {
		text = strings.TrimSpace(text)
		if addr, err := netip.ParseAddr(text); err == nil {
			text = netip.PrefixFrom(addr, addr.BitLen()).String()
		}
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return config, fmt.Errorf("--trusted-proxies: %q is not an address or a range like 10.0.0.0/8", text)
		}
		config.TrustedProxies = append(config.TrustedProxies, prefix)
	}
	config.GitHub, err = c.gitHubConfig()
	return config, err
}

func (c *serveCommand) gitHubConfig() (config github.Config, err error) {
	config = github.Config{
		Token: strings.TrimSpace(c.GitHubToken), WebhookSecret: strings.TrimSpace(c.GitHubWebhookSecret),
		Poll: c.GitHubPoll, WritesPerHour: int(c.GitHubWriteLimit),
	}
	if c.GitHubPoll < time.Second || c.GitHubWriteLimit == 0 {
		return config, errors.New("--github-poll must be at least 1s, and --github-write-limit at least 1")
	}
	if config.Site, err = rest.ParseSite(c.GitHubURL); err != nil || c.GitHubAppKey == "" {
		return config, err
	}
	key, err := os.ReadFile(c.GitHubAppKey)
	if err != nil {
		// Not the path, which may be the key itself by mistake.
		return config, fmt.Errorf("--github-app-key must name a file: %w", errors.Unwrap(err))
	}
	config.App, err = rest.NewApp(config.Site, c.GitHubAppID, key)
	return config, err
}

func listenURL(listener net.Listener) string {
	addr := listener.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d", addr.Port)
	}
	return "http://" + addr.String()
}
