- name: a mistake in a path's snippet closes that Ingress alone
  rules: [shop.test Prefix /cart web]
  annotations:
    configuration-snippet: |
      add_header X-Fine 1;
      proxy_set_headr X-A 1;
      add_header X-B $nonesuch;
      map $a $b { }
      content_by_lua_block { ngx.say("}") }
      access_by_lua_block { ngx.exit(403) }
      root /etc;
      if (-f $uri) { return 200; }
      limit_req zone=none;
      add_header X-C 1
      add_header X-D 1;
      if ($geoip2_country_code = XX) { return 403; }
      set $uri /other;
      proxy_ssl_certificate /etc/passwd;
      proxy_pass http://<api>;
  neighbours: [{rules: [shop.test Prefix / api]}]
  findings:
  - 'invalid: configuration-snippet], line 2 ... "proxy_set_headr" is not known ... did you mean proxy_set_header?'
  - "invalid: line 3 ... $nonesuch is not known"
  - "invalid: line 4 ... map is not supported in location ... move it to one of: http"
  - "invalid: line 5 ... runs no code"
  - "invalid: line 6 ... runs no Lua"
  - "invalid: line 7 ... reads no files"
  - "invalid: line 8 ... cannot test for a file"
  - 'invalid: line 9 ... no valid limit_req_zone declares "none"'
  - "invalid: line 10 ... write add_header NAME TEXT [always]"
  - "invalid: line 12 ... use-geoip2"
  - "invalid: line 13 ... $uri is built in"
  - "invalid: line 14 ... proxy-ssl-secret"
  - "invalid: line 15 ... has a backend already"
  requests:
  - {send: /cart, status: 503, calls: []}
  - {send: /, body: api}

- name: a snippet cannot close the block that it stands in
  annotations: {configuration-snippet: "}\nlocation /mine { return 200;"}
  findings: ['invalid: line 1 ... unexpected "}"']
  requests: [{send: /mine, status: 503}]

- name: directives without an effect are skipped with a note
  annotations:
    server-snippet: server_tokens off; resolver 192.0.2.53 valid=10s;
    configuration-snippet: "proxy_buffers 4 8k;\nchunked_transfer_encoding on;\ngzip_proxied expired;"
    auth-snippet: not_even_read;
  findings: ["note: server_tokens is skipped", "note: resolver is skipped", "note: line 2 ... chunked_transfer_encoding is skipped", "warning: line 3 ... gzip_proxied is skipped", "warning: auth-snippet ... auth-url"]
  requests: [{send: /, body: web}]

- name: the neighbours of a harmless mistake keep the rest of the server-snippet
  annotations:
    server-snippet: |
      frobnicate on;
      deny 192.0.2.66;
      location /api/admin { allow 192.0.2.999; deny all; }
  neighbours: [{rules: [shop.test Prefix /api api]}]
  findings: ["invalid: line 1 ... frobnicate", "invalid: line 3 ... 192.0.2.999"]
  requests:
  - {send: /, status: 503}
  - {send: /api, body: api}
  - {send: /api, from: 192.0.2.66, status: 403}
  - {send: /api/admin, status: 503, calls: []}

- name: a broken guard in a server-snippet closes its host, and tells everyone on it
  annotations: {server-snippet: "if ($nonesuch) { return 403; }"}
  neighbours: &neighbours [{rules: [shop.test Prefix /api api]}, {rules: [blog.test Prefix / api]}]
  findings: ["invalid: $nonesuch", "invalid: keep requests from Ingress default/neighbour1", "unresolved: neighbour1 ... a guard in the server-snippet"]
  requests: &closed [{send: /api, status: 503, calls: []}, {send: http://blog.test/, body: api}]

- name: so does a misspelt guard
  annotations: {server-snippet: denny all;}
  neighbours: *neighbours
  findings: ["invalid: did you mean deny?", "invalid: keep requests from"]
  requests: *closed

- name: so does bad syntax around a guard
  annotations: {server-snippet: allow 192.0.2.1; deny all}
  neighbours: *neighbours
  findings: ['invalid: "deny" does not end', "invalid: keep requests from"]
  requests: *closed

- name: bad syntax without a guard spares the neighbours
  annotations: {server-snippet: add_header X-A 1}
  neighbours: *neighbours
  findings: ['invalid: "add_header" does not end']
  requests: [{send: /, status: 503}, {send: /api, body: api}]

- name: an invalid table closes its users, through other tables too
  config:
    http-snippet: |
      map $listed $blocked { yes 1; }
      geo $listed {
        192.0.2.0/33 yes;
      }
      map $uri $fine { default fine; }
      frobnicate on;
  annotations: {configuration-snippet: "if ($blocked) { return 403; }"}
  neighbours: [{annotations: {configuration-snippet: return 200 $fine;}, rules: [blog.test Prefix / web]}]
  findings: ["invalid: http-snippet], line 3 ... /33", "invalid: http-snippet], line 1 ... $listed", "invalid: line 6 ... left out", "invalid: default/shop ... $blocked"]
  requests:
  - {send: /, status: 503}
  - {send: http://blog.test/, body: fine}

- name: a broken guard in the ConfigMap closes everything
  config: {location-snippet: "access_by_lua_block { check() }"}
  annotations: {server-snippet: "location /own { proxy_pass http://<api>; }"}
  findings: ["invalid: location-snippet ... every Ingress answers 503", "unresolved: default/shop"]
  requests: [{send: /, status: 503}, {send: /own, status: 503, calls: []}]

- name: a broken global auth snippet closes the paths that it guards
  config: {global-auth-url: "http://<gate>/", global-auth-snippet: frobnicate;}
  neighbours: [{annotations: {enable-global-auth: "false"}, rules: [blog.test Prefix / web]}]
  findings: ["invalid: global-auth-snippet ... frobnicate", "unresolved: default/shop ... global-auth-snippet"]
  requests: [{send: /, status: 503, calls: []}, {send: http://blog.test/, body: web}]

- name: snippets need the risk level Critical
  config: {annotations-risk-level: High}
  annotations: {server-snippet: return 200 snippet;}
  neighbours: *neighbours
  findings: ["invalid: its risk is Critical"]
  requests: [{send: /, status: 503}, {send: /api, body: api}]

- name: snippets that are not allowed are left out
  config: {allow-snippet-annotations: "false"}
  annotations: {server-snippet: return 200 snippet;, configuration-snippet: frobnicate;}
  findings: ["warning: snippets are not allowed"]
  requests: [{send: /, body: web}]

- name: an argument with an optional part is still needed
  config: {http-snippet: "server { listen; }"}
  annotations: {stream-snippet: "server { listen; }"}
  findings: ["invalid: http-snippet ... listen is not written in its form", "invalid: stream-snippet ... listen is not written in its form"]
  requests:
  - {send: /, status: 503}
