# The admin of the Wagtail CMS, with the data of sites/wagtail_admin.py.
app: {site: wagtail_admin, pypi: [wagtail==8.0.1, django==5.2.20]}
flows:
  - name: sign in and out
    start: /signed-out
    steps:
      - {type: admin, into: the username field, hits: "#id_username"}
      - {type: tulip-Mango7, into: the password field, hits: "#id_password"}
      - {tap: the Remember me checkbox, hits: "[name=remember]"}
      - expect: Remember me is ticked
        holds: {"[name=remember]:checked": 1}
        bugs:
          - {kind: toggle, at: "[name=remember]"}
      - {tap: the Sign in button, hits: "button[type=submit]"}
      - expect: The dashboard shows 5 pages
        holds: {".w-summary__list a:has-text('5 Pages')": 1}
        bugs:
          - {kind: digit, at: ".w-summary__list a:has-text('Pages')", old: "5", new: "8"}
          - {kind: spinner, at: .w-summary__list}
      - {tap: the hamburger menu, hits: .sidebar-nav-toggle}
      - {tap: Ines, hits: .sidebar-footer__account}
      - {tap: Log out, hits: ".sidebar-menu-item__link:has-text('Log out')"}
      - expect: A message says that I have been logged out
        holds: {.messages li: You have been successfully logged out.}
        bugs:
          - {kind: missing, at: .messages}

  - name: a wrong password
    start: /signed-out
    steps:
      - {type: jonas, into: Username, hits: "#id_username"}
      - {type: guess-1234, into: Password, hits: "#id_password"}
      - {press: enter}
      - expect: An error says that the username and password didn't match
        holds: {".messages li:has-text('match')": 1}
        bugs:
          - {kind: missing, at: .messages}
      - expect: The username is still jonas
        holds: {"#id_username": jonas}
        bugs:
          - {kind: word, at: "#id_username", old: jonas, new: admin}
      - {tap: the forgotten password link, hits: .reset-password}
      - expect: The heading says "Reset your password"
        holds: {h1: Reset your password}
        bugs:
          - {kind: word, at: h1, old: password, new: username}

  - name: browse the pages
    start: /reset
    steps:
      - {tap: 5 Pages, hits: ".w-summary__list a:has-text('Pages')"}
      - expect: Breads is live
        holds: {"tr:has-text('Breads') .w-status:text-matches('live', 'i')": 1}
        bugs:
          - {kind: word, at: "tr:has-text('Breads') .w-status", old: live, new: draft}
          - {kind: missing, at: "tr:has-text('Breads')"}
      - expect: Summer menu is a draft
        holds: {"tr:has-text('Summer menu') .w-status:text-matches('draft', 'i')": 1}
        bugs:
          - {kind: word, at: "tr:has-text('Summer menu') .w-status", old: draft, new: live}
      - expect: About us comes before Breads
        holds: {".title-wrapper a:is(:has-text('About us'), :has-text('Breads'))": [About us, Breads]}
        bugs:
          - {kind: order, at: "tr:has-text('About us')"}
      - {tap: the checkbox beside Opening hours, hits: "tr:has-text('Opening hours') .bulk-action-checkbox"}
      - expect: A Move button is shown
        holds: {".bulk-actions-choices a:has-text('Move')": 1}
        bugs:
          - {kind: missing, at: .bulk-actions-choices}

  - name: delete a page
    start: /reset?then=pages/2/
    steps:
      - {tap: the three dots next to Breads, hits: "tr:has-text('Breads') .w-dropdown__toggle"}
      - expect: The menu offers Edit and Delete
        holds: {".tippy-content a:is(:has-text('Edit'), :has-text('Delete'))": [Edit, Delete]}
        bugs:
          - {kind: missing, at: ".tippy-content a:has-text('Delete')"}
      - {tap: Delete, hits: ".tippy-content a:has-text('Delete')"}
      - expect: I am asked whether I want to delete this page
        holds: {"p:has-text('Are you sure you want to delete this page?')": 1}
        bugs:
          - {kind: missing, at: "p:has-text('Are you sure'), form:has(input.serious)"}
      - {tap: "Yes, delete it", hits: input.serious}
      - expect: A banner says that Breads was deleted
        holds: {.messages li: "Page 'Breads' deleted."}
        bugs:
          - {kind: word, at: .messages li, old: Breads, new: Summer menu}
      - expect: Opening hours is still listed
        holds: {".title-wrapper a:has-text('Opening hours')": 1}
        bugs:
          - {kind: missing, at: "tr:has-text('Opening hours')"}

  - name: add a redirect
    start: /reset
    steps:
      - {tap: the menu icon, hits: .sidebar-nav-toggle}
      - {tap: Settings, hits: "button.sidebar-menu-item__link:has-text('Settings')"}
      - {tap: Redirects, hits: "a.sidebar-menu-item__link:has-text('Redirects')"}
      - {tap: Add redirect, hits: .w-header-button}
      - {type: /menu, into: the Redirect from field, hits: "#id_old_path"}
      - expect: Permanent is checked
        holds: {"#id_is_permanent:checked": 1}
        bugs:
          - {kind: toggle, at: "#id_is_permanent"}
      - {type: "https://example.com/food", into: Redirect to any URL, hits: "#id_redirect_link"}
      - {tap: the Create button, hits: "button:has-text('Create')"}
      - expect: The count at the bottom is 4 redirects
        holds: {".pagination :text-matches('redirects')": 4 redirects}
        bugs:
          - {kind: digit, at: ".pagination :text-matches('redirects')", old: "4", new: "3"}
      - expect: No error message is displayed
        holds: {".messages .error, .error-message, main > [role=alert]": 0}
        bugs:
          - {kind: error, at: "main > .content-wrapper, main > div >> nth=0", new: The redirect could not be saved.}

  - name: search the redirects
    start: /reset?then=redirects/
    steps:
      - expect: The list includes /jobs, /offers and /shop
        holds: {.title-wrapper a: [/jobs, /offers, /shop]}
        bugs:
          - {kind: missing, at: "tr:has-text('/offers')"}
      - {type: shop, into: the search bar, hits: "#id_q"}
      - expect: It says that there is 1 match
        holds: {"#listing-results h2": There is 1 match}
        bugs:
          - {kind: digit, at: "#listing-results h2", old: is 1 match, new: are 7 matches}
      - expect: /jobs is no longer shown
        holds: {".title-wrapper a:has-text('/jobs')": 0}
        bugs:
          - {kind: word, at: .title-wrapper a, old: /shop, new: /jobs}
      - {tap: /shop, hits: ".title-wrapper a:has-text('/shop')"}
      - expect: The Redirect from field holds /shop
        holds: {"#id_old_path": /shop}
        bugs:
          - {kind: word, at: "#id_old_path", old: /shop, new: /offers}

  - name: rename a collection
    start: /reset
    steps:
      - {tap: the menu button at the top left, hits: .sidebar-nav-toggle}
      - expect: The sidebar has Images and Documents
        holds: {".sidebar-menu-item__link:has(:text-matches('^(Images|Documents)$'))": [Images, Documents]}
        bugs:
          - {kind: missing, at: ".sidebar-menu-item:has-text('Documents')"}
      - {tap: Settings in the sidebar, hits: "button.sidebar-menu-item__link:has-text('Settings')"}
      - {tap: Collections, hits: "a.sidebar-menu-item__link:has-text('Collections')"}
      - expect: There are 3 collections
        holds: {tbody tr: 3}
        bugs:
          - {kind: missing, at: "tr:has-text('Logos')"}
      - {tap: Cakes, hits: ".title-wrapper a:has-text('Cakes')"}
      - {type: Pastries, into: the Name box, hits: "#id_name"}
      - {tap: Save, hits: "button:has-text('Save')"}
      - expect: Logos is listed above Staff photos
        holds: {".title-wrapper a:is(:has-text('Logos'), :has-text('Staff'))": [Logos, Staff photos]}
        bugs:
          - {kind: order, at: "tr:has-text('Logos')"}
          - {kind: spinner, at: table.listing}
      - expect: Cakes is not in the list any more
        holds: {".title-wrapper a:has-text('Cakes')": 0}
        bugs:
          - {kind: word, at: ".title-wrapper a:has-text('Pastries')", old: Pastries, new: Cakes}

  - name: change my account
    start: /reset?then=account/
    steps:
      - expect: My email is admin@example.com
        holds: {"#id_name_email-email": admin@example.com}
        bugs:
          - {kind: word, at: "#id_name_email-email", old: .com, new: .org}
      - {type: Laurent, into: Last Name, hits: "#id_name_email-last_name"}
      - expect: The last name is Laurent
        holds: {"#id_name_email-last_name": Laurent}
        bugs:
          - {kind: word, at: "#id_name_email-last_name", old: Laurent, new: Moreau}
      - {scroll_to: the Save button, hits: "button:has-text('Save')"}
      - {tap: the Save button, hits: "button:has-text('Save')"}
      - expect: The account settings have been changed successfully
        holds: {".messages li:has-text('have been changed successfully')": 1}
        bugs:
          - {kind: word, at: .messages li, old: have been changed successfully, new: could not be changed}
      - {tap: the Notifications tab, hits: "#tab-label-notifications"}
      - {tap: the switch for approved notifications, hits: ".switch:has(#id_notifications-approved_notifications)"}
      - expect: Approved notifications are off
        holds: {".switch:has(#id_notifications-approved_notifications:not(:checked))": 1}
        bugs:
          - {kind: toggle, at: "#id_notifications-approved_notifications"}
      - expect: Submitted notifications are on
        holds: {".switch:has(#id_notifications-submitted_notifications:checked)": 1}
        bugs:
          - {kind: toggle, at: "#id_notifications-submitted_notifications"}

  - name: edit the site
    start: /reset?then=sites/
    steps:
      - {tap: localhost, hits: .title-wrapper a}
      - expect: The port is 80
        holds: {"#id_port": "80"}
        bugs:
          - {kind: digit, at: "#id_port", old: "80", new: "8080"}
          - {kind: sign, at: "#id_port", old: "80", new: "-80"}
      - expect: The Save button is enabled
        holds: {"button.button-longrunning:enabled": Save}
        bugs:
          - {kind: disabled, at: button.button-longrunning}
      - {type: "8443", into: the Port field, hits: "#id_port"}
      - {type: Bakery site, into: the site name input, hits: "#id_site_name"}
      - {tap: Save, hits: button.button-longrunning}
      - expect: The table shows port 8443
        holds: {"td:text-matches('8443')": 1}
        bugs:
          - {kind: digit, at: "td:has-text('8443')", old: "8443", new: "8433"}

  - name: a new user needs a free name
    start: /reset?then=users/new/
    steps:
      - expect: The Account tab is selected
        holds: {"#tab-label-account[aria-selected=true]": 1}
      - {type: jonas, into: the Username field, hits: "#id_username"}
      - {type: jo@example.com, into: Email, hits: "#id_email"}
      - {type: Jo, into: the first name, hits: "#id_first_name"}
      - {type: Lind, into: the last name, hits: "#id_last_name"}
      - {scroll_to: the Create button, hits: "button:has-text('Create')"}
      - {type: harbour-Kite9, into: the Password field, hits: "#id_password1"}
      - {type: harbour-Kite9, into: Password confirmation, hits: "#id_password2"}
      - {tap: Create, hits: "button:has-text('Create')"}
      - expect: The banner says that the user could not be created
        holds: {".messages li:has-text('could not be created')": 1}
        bugs:
          - {kind: word, at: .messages li, old: could not be created due to errors, new: was created}
      - expect: An error says that the username already exists
        holds: {.error-message: A user with that username already exists.}
        bugs:
          - {kind: missing, at: .error-message}
