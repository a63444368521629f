# SB Admin 2, a Bootstrap 4 dashboard.
app: {npm: startbootstrap-sb-admin-2@4.1.4}
flows:
  - name: log in to the dashboard
    start: /login.html
    steps:
      - {type: dana@example.com, into: the email field, hits: "#exampleInputEmail"}
      - {type: tulip-Mango7, into: the password field, hits: "#exampleInputPassword"}
      - {tap: Remember Me, hits: "label[for=customCheck]"}
      - expect: Remember Me is checked
        holds: {"#customCheck:checked + label": 1}
        bugs:
          - {kind: toggle, at: "#customCheck"}
      - {tap: the Login button, hits: "a.btn-primary"}
      - expect: Monthly earnings are $40,000
        holds: {.border-left-primary .h5: "$40,000"}
        bugs:
          - {kind: digit, at: .border-left-primary .h5, old: "40,000", new: "400,000"}
          - {kind: sign, at: .border-left-primary .h5, old: $, new: -$}
          - {kind: currency, at: .border-left-primary .h5, old: $, new: €}
      - expect: Annual earnings are $215,000
        holds: {.border-left-success .h5: "$215,000"}
        bugs:
          - {kind: digit, at: .border-left-success .h5, old: "215", new: "216"}
          - {kind: currency, at: .border-left-success .h5, old: $, new: £}
          - {kind: spinner, at: .border-left-success .h5}
      - expect: There are 18 pending requests
        holds: {.border-left-warning .h5: "18"}
        bugs:
          - {kind: digit, at: .border-left-warning .h5, old: "18", new: "13"}
          - {kind: sign, at: .border-left-warning .h5, old: "18", new: "-18"}

  - name: register an account
    start: /login.html
    steps:
      - {tap: Create an Account, hits: "a[href='register.html']"}
      - {type: Noor, into: the first name field, hits: "#exampleFirstName"}
      - {type: Rahman, into: the last name field, hits: "#exampleLastName"}
      - {type: noor84@example.com, into: the email address field, hits: "#exampleInputEmail"}
      - {type: river-Stone4, into: Password, hits: "#exampleInputPassword"}
      - {type: river-Stone4, into: Repeat Password, hits: "#exampleRepeatPassword"}
      - expect: The email field shows noor84@example.com
        holds: {"#exampleInputEmail": noor84@example.com}
        bugs:
          - {kind: digit, at: "#exampleInputEmail", old: "84", new: "48"}
      - expect: No errors are shown
        holds: {".invalid-feedback, [role=alert]": 0}
        bugs:
          - {kind: error, at: form.user, new: That email address is already taken.}
      - {tap: Register Account, hits: a.btn-primary}
      - expect: The login page says Welcome Back
        holds: {h1: Welcome Back!}
        bugs:
          - {kind: spinner, at: .card-body}

  - name: reset a password
    start: /login.html
    steps:
      - {tap: the forgot password link, hits: "a[href='forgot-password.html']"}
      - expect: The heading is "Forgot Your Password?"
        holds: {h1: "Forgot Your Password?"}
        bugs:
          - {kind: word, at: h1, old: Password, new: Username}
      - {type: dana@example.com, into: the email box, hits: "#exampleInputEmail"}
      - expect: The Reset Password button is enabled
        holds: {"a.btn-primary:not(.disabled)": Reset Password}
        bugs:
          - {kind: disabled, at: a.btn-primary, classes: [disabled]}
          - {kind: missing, at: a.btn-primary}
      - {tap: Reset Password, hits: a.btn-primary}
      - expect: The Login button is visible and there is no error
        holds: {a.btn-primary: Login, "[role=alert]": 0}
        bugs:
          - {kind: error, at: form.user, new: We could not send the email.}

  - name: read the alerts, and log out
    start: /index.html
    steps:
      - {tap: the bell icon, hits: "#alertsDropdown"}
      - expect: An alert says that $290.29 has been deposited
        holds: {".dropdown-item:has-text('December 7')": "December 7, 2019 $290.29 has been deposited into your account!"}
        bugs:
          - {kind: digit, at: ".dropdown-item:has-text('December 7')", old: "290.29", new: "290.92"}
          - {kind: sign, at: ".dropdown-item:has-text('December 7')", old: $, new: -$}
          - {kind: currency, at: ".dropdown-item:has-text('December 7')", old: $, new: €}
          - {kind: missing, at: ".dropdown-item:has-text('December 7')"}
      - {tap: the profile picture, hits: "#userDropdown"}
      - expect: The menu has Profile, Settings and Logout
        holds: {".show > .dropdown-item:not(:has-text('Activity'))": [Profile, Settings, Logout]}
        bugs:
          - {kind: missing, at: ".show > .dropdown-item:has-text('Settings')"}
      - {tap: Logout, hits: "[data-target='#logoutModal']"}
      - expect: A dialog asks "Ready to Leave?"
        holds: {.modal-title: "Ready to Leave?"}
        bugs:
          - {kind: missing, at: "#logoutModal"}
      - {tap: the Logout button in the dialog, hits: "#logoutModal .btn-primary"}
      - expect: I am back on the login page
        holds: {h1: Welcome Back!}

  - name: search the staff table
    start: /index.html
    steps:
      - {tap: Tables in the sidebar, hits: ".sidebar a[href='tables.html']"}
      - {type: Ashton, into: the table's search box, hits: "#dataTable_filter input"}
      - {scroll_to: Ashton Cox, hits: "td:text-is('Ashton Cox')"}
      - expect: Ashton Cox is a Junior Technical Author
        holds: {"#dataTable tbody td:nth-child(-n+2)": [Ashton Cox, Junior Technical Author]}
        bugs:
          - {kind: word, at: "#dataTable tbody tr", old: Junior, new: Senior}
          - {kind: missing, at: "#dataTable tbody tr"}
      - expect: Airi Satou is not shown
        holds: {"td:text-is('Airi Satou')": 0}
        bugs:
          - {kind: word, at: "#dataTable tbody tr", old: Ashton Cox, new: Airi Satou}

  - name: check the projects
    start: /index.html
    steps:
      - {tap: the menu button, hits: "#sidebarToggleTop"}
      - expect: Tasks are at 50%
        holds: {.border-left-info .h5: 50%}
        bugs:
          - {kind: digit, at: .border-left-info .h5, old: "50", new: "60"}
      - {scroll_to: Account Setup, hits: "h4:has-text('Account Setup')"}
      - expect: Sales Tracking is at 40%
        holds: {"h4:has-text('Sales Tracking') span": 40%}
        bugs:
          - {kind: digit, at: "h4:has-text('Sales Tracking')", old: "40", new: "60"}
          - {kind: sign, at: "h4:has-text('Sales Tracking')", old: "40", new: "-40"}
      - expect: Account Setup is complete
        holds: {"h4:has-text('Account Setup') span": Complete!}
        bugs:
          - {kind: word, at: "h4:has-text('Account Setup')", old: Complete!, new: 95%}
      - {scroll_to: the envelope icon, direction: up, hits: "#messagesDropdown"}
      - {tap: the envelope icon, hits: "#messagesDropdown"}
      - expect: There is a message from Emily Fowler
        holds: {".show .small:has-text('Emily Fowler')": 1}
        bugs:
          - {kind: missing, at: ".dropdown-item:has-text('Emily Fowler')"}
