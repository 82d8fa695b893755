package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/api"
	"github.com/dejapanic/dejapanic/web/auth"
	"github.com/dejapanic/dejapanic/web/mcp"
	"github.com/dejapanic/dejapanic/web/pages"
	"github.com/dejapanic/dejapanic/web/refusal"
)

// A refuser answers a request with an error, as a page or as JSON.
type refuser func(http.ResponseWriter, *http.Request, error)

func (s *Server) routes(config Config) (chi.Router, error) {
	origins := http.NewCrossOriginProtection()
	if config.BaseURL != "" {
		if err := origins.AddTrustedOrigin(config.BaseURL); err != nil {
			return nil, fmt.Errorf("--base-url: %w", err)
		}
	}
	site := pages.New(s.App)
	r := chi.NewRouter()
	r.Use(clientAddress(config), s.metrics.observe, middleware.Recoverer, securityHeaders(config), middleware.GetHead)
	r.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	r.Get("/readyz", s.ready)
	r.Get("/assets/*", site.ServeAsset)
	r.Post(github.WebhookPath, s.serveWebhook) // its signature admits it, and GitHub must not be rate-limited
	s.Intake.Routes(r)
	r.Group(func(r chi.Router) {
		r.Use(s.admit(origins, refusal.Write))
		r.Get("/metrics", s.serveMetrics)
		r.Method(http.MethodPost, mcp.Path, mcp.Handler(s.App))
		r.Mount("/api/v1", api.Routes(s.App))
	})
	r.With(s.admit(origins, site.Refuse)).Mount("/", site.Routes())
	return r, nil
}

// admit finds out who is asking, and turns away forged and too frequent requests.
func (s *Server) admit(origins *http.CrossOriginProtection, refuse refuser) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if origins.Check(r) != nil {
				refuse(w, r, problem.New(http.StatusForbidden, "this request came from another site's page: open the form here and send it again"))
				return
			}
			user, err := s.Auth.Identify(r)
			if !user.Vouched() {
				if tooMany := s.Rates.Requests.Allow(w, r); tooMany != nil {
					err = tooMany
				}
			}
			if err != nil {
				refuse(w, r, err)
				return
			}
			next.ServeHTTP(w, r.WithContext(auth.WithUser(r.Context(), user)))
		})
	}
}

func clientAddress(config Config) func(http.Handler) http.Handler {
	if len(config.TrustedProxies) == 0 {
		return middleware.ClientIPFromRemoteAddr
	}
	var prefixes []string
	for _, prefix := range config.TrustedProxies {
		prefixes = append(prefixes, prefix.String())
	}
	return middleware.ClientIPFromXFF(prefixes...)
}

func securityHeaders(config Config) func(http.Handler) http.Handler {
	headers := http.Header{
		"Content-Security-Policy": {"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
			"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"},
		"X-Content-Type-Options":     {"nosniff"},
		"X-Frame-Options":            {"DENY"},
		"Referrer-Policy":            {"same-origin"},
		"Cross-Origin-Opener-Policy": {"same-origin"},
		"Cache-Control":              {"private, no-cache"},
	}
	if strings.HasPrefix(config.BaseURL, "https:") {
		headers.Set("Strict-Transport-Security", "max-age=31536000")
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for name, values := range headers {
				w.Header()[name] = values
			}
			next.ServeHTTP(w, r)
		})
	}
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	switch err := s.Store.Ping(ctx); {
	case s.stopping.Load():
		refusal.Write(w, r, problem.New(http.StatusServiceUnavailable, "the server is shutting down"))
	case err != nil:
		refusal.Write(w, r, err)
	default:
		_, _ = io.WriteString(w, "ok\n")
	}
}

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if err := auth.RequireAdmin(r.Context()); err != nil {
		refusal.Write(w, r, err)
		return
	}
	s.metrics.handler.ServeHTTP(w, r)
}

func (s *Server) serveWebhook(w http.ResponseWriter, r *http.Request) {
	if err := s.GitHub.TakeDelivery(w, r); err != nil {
		refusal.Write(w, r, err)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}
