package snippet

import (
	"path"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/nginxconf"
)

// skip is a reason to pass over some directives. The first that fits counts.
type skip struct {
	reason string
	// forms are separated by commas. Each is a name, in which * is any text,
	// and perhaps the only argument that is harmless.
	forms string
	// only narrows the contexts; zero is any.
	only Context
	// differs says that a client could tell, though no guard is lost.
	differs bool
}

var skips = []skip{
	{
		reason: "it tunes nginx's processes",
		forms: "worker_*, env, load_module, pcre_jit, timer_resolution, thread_pool, lock_file, working_directory, debug_points, " +
			"ssl_engine, user, pid, daemon, master_process",
		only: Main,
	},
	{
		reason: "it sizes nginx's memory",
		forms: "*_hash_max_size, *_hash_bucket_size, proxy_buffers, fastcgi_buffers, *_busy_buffers_size, *_temp_file_write_size, " +
			"client_body_buffer_size, client_body_in_single_buffer, gzip_buffers, brotli_buffers, brotli_window, output_buffers, subrequest_output_buffer_size, " +
			"connection_pool_size, request_pool_size, ssl_buffer_size, http2_*_size, lua_shared_dict, preread_buffer_size, zone",
	},
	{
		reason: "it sizes nginx's memory",
		forms:  "proxy_buffer_size",
		only:   streamLevels,
	},
	{
		reason: "it tunes sockets or disks, and changes no answer",
		forms: "tcp_nodelay, tcp_nopush, sendfile, sendfile_max_chunk, aio, aio_write, directio, postpone_output, lingering_*, " +
			"reset_timedout_connection, *_socket_keepalive, *_temp_path, open_file_cache*, open_log_file_cache, " +
			"proxy_ssl_session_reuse, grpc_ssl_session_reuse, ssl_session_cache, ssl_session_timeout, keepalive_time, keepalive_disable, proxy_cache_lock_age",
	},
	{
		reason: "connections to backends are kept as the ConfigMap says",
		forms:  "keepalive, keepalive_timeout, keepalive_requests",
		only:   upstream,
	},
	{
		reason: "it concerns nginx's error log",
		forms:  "error_log, log_not_found, log_subrequest, rewrite_log, uninitialized_variable_warn, limit_req_log_level, limit_conn_log_level",
	},
	{
		reason: "names are resolved as the proxy's pod resolves them",
		forms:  "resolver, resolver_timeout",
	},
	{
		reason: "the ConfigMap's server-tokens decides on the Server header",
		forms:  "server_tokens",
	},
	{
		reason: "it concerns files, and the proxy serves none",
		forms:  "index, autoindex, etag, if_modified_since, gzip_static, brotli_static, disable_symlinks",
	},
	{
		reason: "browsers have dropped HTTP/2 push",
		forms:  "http2_push, http2_push_preload",
	},
	{
		reason: "nginx ignores it too, as obsolete",
		forms:  "http2_idle_timeout, http2_recv_timeout, http2_max_requests, http2_max_concurrent_pushes",
	},
	{
		reason: "the version of TLS is agreed before the host is known, in nginx too",
		forms:  "ssl_protocols",
		only:   Server,
	},
	{
		reason: "the client never sees the headers of the auth call",
		forms:  "add_header, more_set_headers, more_clear_headers, proxy_hide_header, proxy_pass_header, proxy_redirect off",
		only:   Auth | authIf,
	},
	{
		reason: "the auth call has no body",
		forms:  "proxy_pass_request_body off, client_max_body_size",
		only:   Auth,
	},
	{
		reason: "the call of auth_request has no body, and any other request keeps its own",
		forms:  "proxy_pass_request_body off",
		only:   Location,
	},
	{
		reason: "the proxy does so anyway",
		forms: "chunked_transfer_encoding on, proxy_pass_request_headers on, proxy_pass_request_body on, proxy_ignore_client_abort off, " +
			"proxy_store off, proxy_cache_convert_head on, gzip_vary on, gzip_proxied any, server_name_in_redirect off, merge_slashes on, " +
			"recursive_error_pages off, real_ip_recursive on, http2 on, ssl_prefer_server_ciphers on, ssi off, msie_padding off",
	},
	{reason: "a response of unknown length is always sent in chunks", forms: "chunked_transfer_encoding off", differs: true},
	{reason: "responses are compressed behind other proxies too, and always say Vary", forms: "gzip_proxied, gzip_vary off", differs: true},
	{reason: "the call of the backend ends when its client leaves", forms: "*_ignore_client_abort on", differs: true},
	{reason: "paths are always matched with their slashes merged", forms: "merge_slashes off", differs: true},
	{reason: "a redirect names the host that was asked for", forms: "server_name_in_redirect on", differs: true},
	{reason: "a request gets one error page at most", forms: "recursive_error_pages on", differs: true},
	{reason: "a list of addresses is always read past the trusted ones", forms: "real_ip_recursive off", differs: true},
	{reason: "a HEAD that fills the cache is always sent as a GET", forms: "proxy_cache_convert_head off", differs: true},
	{reason: "the ConfigMap decides that for all hosts", forms: "ssl_stapling, ssl_stapling_verify, ssl_session_tickets", differs: true},
	{reason: "the ConfigMap's key of that name decides for all hosts", forms: "http2_max_concurrent_streams, ssl_ecdh_curve, ssl_early_data", differs: true},
	{reason: "it holds for a whole host", forms: "keepalive_requests", only: Location, differs: true},
}

func (s skip) list() []string { return strings.Split(s.forms, ", ") }

func skipOf(d nginxconf.Directive, in Context) *skip {
	for i, s := range skips {
		if !d.HasBlock && (s.only == 0 || s.only&in != 0) && slices.ContainsFunc(s.list(), func(form string) bool {
			name, argument, narrowed := strings.Cut(form, " ")
			return named(name, d.Name) && (!narrowed || slices.Equal(d.Args, []string{argument}))
		}) {
			return &skips[i]
		}
	}
	return nil
}

func named(form, name string) bool {
	matches, _ := path.Match(form, name) // The forms are constants, and well made.
	return matches
}

// refusal explains some directives that will never be supported.
type refusal struct {
	names       string
	reason, fix string
}

var refusals = []refusal{
	{"*_by_lua, *_by_lua_*, lua_*, js_*, perl*", "the proxy runs no code", "move the logic to an auth service (auth-url) or to the application"},
	{"root, alias, try_files, include", "the proxy reads no files for a snippet", "serve the content from a Service, or with return"},
	{"auth_basic_user_file, auth_digest*", "the proxy reads no files for a snippet", "use the annotations auth-type and auth-secret"},
	{"ssl_certificate, ssl_certificate_key", "the proxy reads no files for a snippet", "name a Secret in spec.tls"},
	{"ssl_client_certificate, ssl_verify_client, ssl_verify_depth, ssl_crl", "client certificates are checked against a Secret", "use the auth-tls annotations"},
	{"ssl_ciphers", "it has an annotation", "use ssl-ciphers"},
	{"modsecurity_*", "it has annotations", "use enable-modsecurity and modsecurity-snippet"},
	{"mirror, mirror_request_body", "it has annotations", "use mirror-target"},
}

func refusalOf(name string) *refusal {
	for i, r := range refusals {
		if slices.ContainsFunc(strings.Split(r.names, ", "), func(form string) bool { return named(form, name) }) {
			return &refusals[i]
		}
	}
	return nil
}
