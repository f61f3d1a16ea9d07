- name: add_header spares errors unless it is always
  annotations:
    configuration-snippet: |
      add_header X-Usual $request_method;
      add_header X-Always "a
          b" always;
      add_header X-Empty $arg_none;
      add_header ETag "";
      add_header Content-Length 0;
  findings: ["note: line 6 ... Content-Length is skipped"]
  requests:
  - send: /
    with: ["Reply-Header: X-Usual: own", "Reply-Header: ETag: 1"]
    header: ["X-Usual: own | GET", "X-Always: a b", "X-Empty:", "ETag:"]
    body: web
  - {send: /, with: ["Reply-Status: 404"], status: 404, header: ["X-Usual:", "X-Always: a b"]}

- name: space around a header's name is not part of it
  annotations:
    configuration-snippet: |
      more_set_headers " X-Before: 1" "X-After : 2";
      more_clear_headers " X-Gone";
      add_header " Content-Length" 0;
  findings: ["note: line 3 ... Content-Length is skipped"]
  requests:
  - send: /
    with: ["Reply-Header: X-Gone: 1"]
    header: ["X-Before: 1", "X-After: 2", "X-Gone:"]
    body: web

- name: an inner add_header hides the outer ones, and the more directives add up
  config:
    http-snippet: add_header X-Http 1; more_set_headers "X-More-Http:1" "X-Level:http";
  annotations:
    server-snippet: |
      add_header X-Server 1;
      more_set_headers "X-Level: server";
      if ($arg_early) { return 200; }
  neighbours:
  - {annotations: {configuration-snippet: 'add_header X-Path 1; more_set_headers "X-Level: path";'}, rules: [shop.test Prefix /own web]}
  - {annotations: {auth-url: "http://<gate>/"}, rules: [shop.test Prefix /guarded web]}
  - {rules: [blog.test Prefix / web]}
  requests:
  - {send: /, header: ["X-Http:", "X-Server: 1", "X-More-Http: 1", "X-Level: server"]}
  - {send: "/own?early=1", header: ["X-Server: 1", "X-Path:", "X-Level: server"], calls: []}
  - {send: /own, header: ["X-Server:", "X-Path: 1", "X-More-Http: 1", "X-Level: path"]}
  - {send: /guarded, header: ["X-Server:", "X-Level: server"]}
  - {send: http://blog.test/, header: ["X-Http: 1", "X-Level: http"]}

- name: only the last if that holds supplies headers
  annotations:
    proxy-body-size: 1k
    configuration-snippet: |
      add_header X-Added outer always;
      if ($arg_a) { add_header X-Added a; more_set_headers "X-More: a"; }
      if ($arg_b) { set $unrelated 1; }
  requests:
  - {send: /, header: ["X-Added: outer", "X-More:"]}
  - {send: "/?a=1", header: ["X-Added: a", "X-More: a"]}
  - {send: "/?a=1&b=1", header: ["X-Added: outer", "X-More:"]}
  - {send: "POST /?a=1", bodyBytes: 2000, status: 413, header: ["X-Added: outer"]}

- name: the more directives filter by status and type, and run before add_header
  annotations:
    configuration-snippet: |
      add_header X-Policy new;
      more_clear_headers X-Policy "X-Debug-*";
      more_set_headers -s "404 410" "X-Gone: 1";
      more_set_headers -t text/css "X-Style: 1";
      more_set_headers -a "Vary: Origin";
      more_set_headers "X-Forgot colon";
  findings: ["warning: line 6 ... has no effect"]
  requests:
  - send: /
    with: ["Reply-Header: X-Policy: old", "Reply-Header: X-Debug-Sql: 1", "Reply-Header: Vary: Accept"]
    header: ["X-Policy: new", "X-Debug-Sql:", "X-Gone:", "X-Style:", "Vary: Accept | Origin"]
  - {send: /, with: ["Reply-Status: 410", "Reply-Header: Content-Type: text/css; a=b"], status: 410, header: ["X-Gone: 1", "X-Style: 1"]}

- name: edits of the request reach the auth service and the backend
  annotations:
    auth-url: http://<gate>/
    server-snippet: more_clear_input_headers "X-Internal-*";
    configuration-snippet: |
      more_set_input_headers "Gate-Status: $arg_gate" "Host: inner.test";
      more_set_input_headers -r "X-Token: hidden";
      if ($arg_beta) { more_set_input_headers "X-Beta: 1"; }
  requests:
  - {send: "/?gate=403", status: 403, calls: [gate GET /]}
  - {send: /, with: ["X-Internal-User: root", "Gate-Status: 403"], sent: ["X-Internal-User:", "X-Token:", "X-Beta:", "Host: inner.test"]}
  - {send: "/?beta=1", with: ["X-Token: secret"], sent: ["X-Token: hidden", "X-Beta: 1"]}

- name: a decoded line break cannot end a header or a request line
  annotations:
    server-snippet: |
      location /go/ { return 302 https://other.test$uri; }
      location ~ ^/pass/((?s).*) { proxy_pass http://<api>/$1; }
    configuration-snippet: |
      add_header X-Path $uri;
      more_set_headers "X-More: $uri";
      proxy_set_header X-Path $uri;
      more_set_input_headers "X-Input: $uri";
  requests:
  - send: "/a%0d%0aX-Extra:1"
    header: ["X-Path: /a%0D%0AX-Extra:1", "X-More: /a%0D%0AX-Extra:1", "X-Extra:"]
    sent: ["X-Path: /a%0D%0AX-Extra:1", "X-Input: /a%0D%0AX-Extra:1", "X-Extra:"]
  - {send: "/go/%0d%0aX-Extra:1", status: 302, header: ["Location: https://other.test/go/%0D%0AX-Extra:1", "X-Extra:"]}
  - {send: "/pass/a%20b%0d%0aX-Extra:1", calls: ["api GET /a%20b%0D%0AX-Extra:1"], sent: ["X-Extra:"]}

- name: expires replaces the caching headers of successes
  config:
    http-snippet: |
      map $sent_http_content_type $lifetime { default off; ~image/ max; }
  annotations:
    server-snippet: expires $lifetime;
    configuration-snippet: |
      if ($uri = /hour) { more_set_headers "Cache-Control: private"; expires 1h; add_header Cache-Control public; }
      if ($uri = /past) { expires -1; }
      if ($uri = /epoch) { expires epoch; }
      if ($uri = /modified) { expires modified 1d; }
  requests:
  - {send: /, with: ["Reply-Header: Cache-Control: own"], header: ["Cache-Control: own", "Expires:"]}
  - {send: /, with: ["Reply-Header: Content-Type: image/png"], header: ["Cache-Control: max-age=315360000", "Expires: Thu, 31 Dec 2037 23:55:55 GMT"]}
  - {send: /hour, with: ["Reply-Header: Content-Type: image/png"], header: ["Cache-Control: max-age=3600 | public"]}
  - {send: /past, header: ["Cache-Control: no-cache"]}
  - {send: /past, with: ["Reply-Status: 500"], status: 500, header: ["Cache-Control:"]}
  - {send: /epoch, header: ["Cache-Control: no-cache", "Expires: Thu, 01 Jan 1970 00:00:01 GMT"]}
  - send: /modified
    with: ["Reply-Header: Last-Modified: Mon, 01 Jan 2001 00:00:00 GMT"]
    header: ["Cache-Control: no-cache", "Expires: Tue, 02 Jan 2001 00:00:00 GMT"]

- name: charset names the character set of textual types
  annotations:
    configuration-snippet: charset utf-8; charset_types text/css;
  requests:
  - {send: /, with: ["Reply-Header: Content-Type: text/css"], header: ["Content-Type: text/css; charset=utf-8"]}
  - {send: /, with: ["Reply-Header: Content-Type: text/html; charset=latin1"], header: ["Content-Type: text/html; charset=latin1"]}
  - {send: /, with: ["Reply-Header: Content-Type: text/plain"], header: ["Content-Type: text/plain"]}

- name: proxy_set_header works in a path, and in a server only for its locations
  annotations:
    server-snippet: |
      proxy_set_header X-Server $proxy_host;
      location /own { proxy_pass http://<api>; }
    configuration-snippet: |
      proxy_set_header Origin "";
      proxy_set_header X-Forwarded-Proto https;
      proxy_set_header Host inner.test;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection upgrade;
      grpc_set_header X-Other-Protocol 1;
  findings: ["warning: X-Forwarded-Proto ... twice", "note: proxy_set_header reaches only the locations"]
  requests:
  - send: /
    with: ["Origin: a"]
    sent: ["Origin:", "X-Forwarded-Proto: http | https", "Host: inner.test", "X-Server:", "Upgrade:", "X-Other-Protocol:"]
  - {send: /own, sent: ["X-Server: <api>", "Host: <api>", "X-Real-IP:"]}

- name: the nearest list of hidden headers counts
  config: {hide-headers: X-Global}
  annotations:
    configuration-snippet: proxy_hide_header X-Own; proxy_pass_header X-Accel-Expires;
  neighbours:
  - {annotations: {configuration-snippet: proxy_ignore_headers X-Accel-Redirect;}, rules: [shop.test Prefix /api api]}
  requests:
  - send: /
    with: &all ["Reply-Header: X-Global: 1", "Reply-Header: X-Own: 1", "Reply-Header: X-Accel-Expires: 1"]
    header: ["X-Global: 1", "X-Own:", "X-Accel-Expires: 1"]
  - {send: /api, with: *all, header: ["X-Global:", "X-Own: 1", "X-Accel-Expires:"]}
  - {send: /api, with: ["Reply-Header: X-Accel-Redirect: /other"], calls: [api GET /api]}

- name: the backend's redirects and cookies are rewritten
  annotations:
    server-snippet: location /docs/ { proxy_pass http://<api>/v2/; }
    configuration-snippet: |
      proxy_redirect ~^http://inner(:\d+)?/(.*) /shop/$2;
      proxy_cookie_domain inner shop.test;
      proxy_cookie_path / /shop/;
      proxy_cookie_flags ~ secure samesite=lax nohttponly;
  requests:
  - send: /
    with: ["Reply-Status: 302", "Reply-Header: Location: http://inner:81/a", "Reply-Header: Set-Cookie: a=1; Domain=inner; Path=/x; HttpOnly"]
    status: 302
    header: ["Location: http://shop.test/shop/a", "Set-Cookie: a=1; Domain=shop.test; Path=/shop/x; Secure; SameSite=Lax"]
  - {send: /docs/, with: ["Reply-Status: 302", "Reply-Header: Location: http://<api>/v2/a"], status: 302, header: ["Location: http://shop.test/docs/a"]}

- name: a host can let more headers in, and believe other peers
  annotations:
    server-snippet: |
      underscores_in_headers on;
      ignore_invalid_headers off;
      set_real_ip_from 127.0.0.0/8;
      real_ip_header CF-Connecting-IP;
      real_ip_recursive on;
  neighbours: [{rules: [blog.test Prefix / web]}]
  requests:
  - {send: /, with: &odd ["Api_Key: 1", "Api.Key: 2", "CF-Connecting-IP: 192.0.2.7"], sent: ["Api_Key: 1", "Api.Key: 2", "X-Real-IP: 192.0.2.7"]}
  - {send: http://blog.test/, with: *odd, sent: ["Api_Key:", "Api.Key:", "X-Real-IP: 127.0.0.1"]}

- name: enable-cors beats more_set_headers, unless that is in an if
  annotations:
    enable-cors: "true"
    cors-allow-origin: https://app.test
    configuration-snippet: |
      more_set_headers "Access-Control-Allow-Origin: https://snippet.test" "Access-Control-Max-Age: 5";
      if ($arg_own) { more_set_headers "Access-Control-Allow-Origin: https://if.test"; }
  findings: ["warning: configuration-snippet ... cors-allow-origin"]
  requests:
  - {send: /, with: ["Origin: https://app.test"], header: ["Access-Control-Allow-Origin: https://app.test", "Access-Control-Max-Age: 1728000"]}
  - {send: /, with: ["Origin: https://other.test"], header: ["Access-Control-Allow-Origin: https://snippet.test", "Access-Control-Max-Age: 5"]}
  - {send: "/?own=1", with: ["Origin: https://app.test"], header: ["Access-Control-Allow-Origin: https://if.test"]}

- name: a path's own Connection, Upgrade and Host survive an empty text, and upgrades survive any
  annotations:
    configuration-snippet: |
      proxy_set_header Connection '';
      proxy_set_header Upgrade '';
      proxy_set_header Host $arg_host;
  neighbours:
  - {annotations: {configuration-snippet: "proxy_set_header Connection close;"}, rules: [shop.test Prefix /close web]}
  findings: ["warning: still sends its own Upgrade"]
  requests:
  - {send: /, with: ["Connection: Upgrade", "Upgrade: websocket"], sent: ["Connection: upgrade", "Upgrade: websocket", "Host: shop.test"]}
  - {send: /, sent: ["Connection:"]}
  - {send: /close, with: ["Connection: Upgrade", "Upgrade: websocket"], sent: ["Connection: upgrade"]}
  - {send: /close, sent: ["Connection: close"]}
