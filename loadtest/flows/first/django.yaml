# The stock admin site, with the users and groups of sites/django_admin.py.
app: {site: django_admin, pypi: [django==5.2.20]}
flows:
  - name: log in and out
    start: /signed-out
    steps:
      - {type: admin, into: the username field, hits: "#id_username"}
      - {type: tulip-Mango7, into: the password field, hits: "#id_password"}
      - {tap: the Log in button, hits: "[type=submit]"}
      - expect: The Site administration page is shown
        holds: {"#content h1": Site administration}
        bugs:
          - {kind: spinner, at: "#content"}
      - expect: There is no error message
        holds: {".errornote, [role=alert]": 0}
        bugs:
          - {kind: error, at: "#content-main", new: Something went wrong. Please try again later.}
      - {tap: Log out, hits: "#logout-form button"}
      - expect: The page says "Logged out"
        holds: {"#content h1": Logged out}
        bugs:
          - {kind: word, at: "#content h1", old: out, new: in}

  - name: a wrong password is refused
    start: /signed-out
    steps:
      - {type: bruno, into: Username, hits: "#id_username"}
      - {type: not-the-one, into: Password, hits: "#id_password"}
      - expect: The Log in button is enabled
        holds: {"[type=submit]:enabled": Log in}
        bugs:
          - {kind: disabled, at: "[type=submit]"}
      - {tap: Log in, hits: "[type=submit]"}
      - expect: An error asks for the correct username and password
        holds: {".errornote:has-text('correct username and password')": 1}
        bugs:
          - {kind: missing, at: .errornote}
      - expect: The username field still contains bruno
        holds: {"#id_username": bruno}
        bugs:
          - {kind: word, at: "#id_username", old: bruno, new: ""}

  - name: search for a user
    start: /reset
    steps:
      - {tap: Users, hits: ".model-user th a"}
      - expect: The count under the table says 5 users
        holds: {.paginator: 5 users}
        bugs:
          - {kind: digit, at: .paginator, old: "5", new: "6"}
      - expect: bruno comes before chloe in the list
        holds: {".field-username a:text-matches('bruno|chloe')": [bruno, chloe]}
        bugs:
          - {kind: order, at: "#result_list tr:has-text('bruno')"}
      - {type: farid, into: the search box, hits: "#searchbar"}
      - {tap: the Search button, hits: "#changelist-search [type=submit]"}
      - expect: The search summary says 1 result
        holds: {"#changelist-search .quiet": 1 result (5 total)}
        bugs:
          - {kind: digit, at: "#changelist-search .quiet", old: 1 result, new: 4 results}
      - expect: farid's email address is farid@example.com
        holds: {.field-email: farid@example.com}
        bugs:
          - {kind: word, at: .field-email, old: farid@, new: farida@}
          - {kind: missing, at: "#result_list tbody tr"}
      - expect: chloe is not in the results
        holds: {".field-username:has-text('chloe')": 0}
        bugs:
          - {kind: word, at: .field-username, old: farid, new: chloe}

  - name: add a group
    start: /reset
    steps:
      - {tap: the Add link next to Groups, hits: .model-group .addlink}
      - expect: The Add group form is open
        holds: {"#content h1": Add group}
        bugs:
          - {kind: spinner, at: "#content"}
      - {type: Marketing, into: the Name field, hits: "#id_name"}
      - {scroll_to: the Save button, hits: "[name=_save]"}
      - {tap: the Save button, hits: "[name=_save]"}
      - expect: A message says that the group was added successfully
        holds: {.messagelist li: The group “Marketing” was added successfully.}
        bugs:
          - {kind: word, at: .messagelist li, old: was added successfully, new: could not be added}
          - {kind: missing, at: .messagelist}
      - expect: The page shows 4 groups
        holds: {.paginator: 4 groups, "#result_list tbody th": 4}
      - expect: Marketing is listed between Editors and Support
        holds: {"#result_list tbody th": [Billing, Editors, Marketing, Support]}
        bugs:
          - {kind: order, at: "#result_list tr:has-text('Marketing')"}
          - {kind: missing, at: "#result_list tr:has-text('Marketing')"}

  - name: passwords must match
    start: /reset
    steps:
      - {tap: Users, hits: ".model-user th a"}
      - {tap: the Add user button, hits: .object-tools .addlink}
      - {type: noor, into: the Username field, hits: "#id_username"}
      - expect: Password-based authentication is set to Enabled
        holds: {"#id_usable_password_0:checked": 1}
        bugs:
          - {kind: toggle, at: "#id_usable_password_0"}
      - {type: river-Stone4, into: the Password field, hits: "#id_password1"}
      - {type: river-Stone5, into: the password confirmation field, hits: "#id_password2"}
      - {press: enter}
      - expect: The form says "Please correct the error below"
        holds: {.errornote: Please correct the error below.}
        bugs:
          - {kind: missing, at: .errornote}
      - {scroll_to: the password confirmation field, hits: "#id_password2"}
      - expect: An error says that the two password fields didn't match
        holds: {.errorlist li: The two password fields didn’t match.}
        bugs:
          - {kind: word, at: .errorlist li, old: The two password fields didn’t match, new: This field is required}

  - name: make a user staff
    start: /reset
    steps:
      - {tap: Change in the Users row, hits: .model-user .changelink}
      - {tap: chloe, hits: ".field-username a:text-is('chloe')"}
      - expect: The first name is Chloe
        holds: {"#id_first_name": Chloe}
        bugs:
          - {kind: word, at: "#id_first_name", old: Chloe, new: Claire}
      - {type: Dubois, into: the last name field, hits: "#id_last_name"}
      - {scroll_to: the Superuser status checkbox, hits: "#id_is_superuser"}
      - {tap: the Staff status checkbox, hits: "#id_is_staff"}
      - expect: Staff status is checked
        holds: {"#id_is_staff:checked": 1}
        bugs:
          - {kind: toggle, at: "#id_is_staff"}
      - expect: Superuser status is unchecked
        holds: {"#id_is_superuser:not(:checked)": 1}
        bugs:
          - {kind: toggle, at: "#id_is_superuser"}
      - {scroll_to: Save and continue editing, hits: "[name=_continue]"}
      - {tap: Save and continue editing, hits: "[name=_continue]"}
      - expect: The user was changed successfully
        holds: {".messagelist li:has-text('was changed successfully')": 1}
        bugs:
          - {kind: word, at: .messagelist li, old: was changed successfully, new: was not changed}

  - name: select rows, and delete a group
    start: /reset
    steps:
      - {tap: Groups, hits: ".model-group th a"}
      - {tap: the checkbox next to Editors, hits: "tr:has-text('Editors') .action-select"}
      - expect: 1 of 3 selected
        holds: {.action-counter: 1 of 3 selected}
        bugs:
          - {kind: digit, at: .action-counter, old: "1", new: "2"}
          - {kind: digit, at: .action-counter, old: "3", new: "8"}
      - {tap: Billing, hits: "#result_list a:text-is('Billing')"}
      - {scroll_to: the Delete button, hits: .deletelink}
      - {tap: Delete, hits: .deletelink}
      - expect: It asks whether I am sure that I want to delete the group
        holds: {"#content p:has-text('Are you sure you want to delete the group')": 1}
        bugs:
          - {kind: spinner, at: "#content"}
      - {tap: "Yes, I'm sure", hits: "#content [type=submit]"}
      - expect: The list has Editors and Support
        holds: {"#result_list tbody th": [Editors, Support]}
        bugs:
          - {kind: missing, at: "#result_list tr:has-text('Support')"}
