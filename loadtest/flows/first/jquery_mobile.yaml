# The demo site of jQuery Mobile. Its pages look for jQuery in their own folders.
app: {npm: jquery-mobile@1.4.1, root: dist/demos, moved: {/js/jquery.js: /js/jquery.js}}
flows:
  - name: find a friend
    start: /toolbar-fixed-persistent/
    steps:
      - expect: The Info tab is selected
        holds: {".ui-navbar .ui-btn-active": Info}
        bugs:
          - {kind: toggle, at: ".ui-navbar a:text-matches('Info|Albums')", classes: [ui-btn-active]}
      - {tap: the Friends tab, hits: ".ui-navbar a:text-is('Friends')"}
      - expect: Adam Kinkaid is the first friend in the list
        holds: {".ui-page-active li a >> visible=true >> nth=0": Adam Kinkaid}
        bugs:
          - {kind: order, at: "li:has-text('Adam Kinkaid')"}
          - {kind: missing, at: "li:has-text('Adam Kinkaid')"}
      - {type: walsh, into: the search field, hits: .ui-page-active .ui-input-search}
      - expect: David Walsh is shown, and Bob Cabot is not
        holds: {".ui-page-active li a:text-matches('David Walsh|Bob Cabot')": [David Walsh]}
        bugs:
          - {kind: toggle, at: "li:has-text('Bob Cabot')", classes: [ui-screen-hidden]}
          - {kind: spinner, at: .ui-page-active .ui-listview}
      - {tap: Albums in the bottom bar, hits: ".ui-navbar a:text-is('Albums')"}
      - expect: The title is Albums
        holds: {.ui-header h1: Albums}
        bugs:
          - {kind: word, at: .ui-header h1, old: Albums, new: Friends}

  - name: read the inbox
    start: /swipe-list/
    steps:
      - {tap: Open swipe list demo, hits: "a[href='#demo-page']"}
      - expect: The inbox has a message from Avery Walker
        holds: {"#list h3:text-is('Avery Walker') >> nth=0": 1}
        bugs:
          - {kind: missing, at: "#list li:has-text('Avery Walker')"}
          - {kind: spinner, at: "#list"}
      - expect: Mike Taylor's message came at 3:24 PM
        holds: {"#list li:has-text('Mike Taylor') .ui-li-aside": "3:24PM"}
        bugs:
          - {kind: digit, at: "#list li:has-text('Mike Taylor') .ui-li-aside", old: "3:24", new: "3:42"}
          - {kind: word, at: "#list li:has-text('Mike Taylor') .ui-li-aside", old: PM, new: AM}
      - expect: Amazon.com is above Mike Taylor
        holds: {"#list h3:text-matches('Amazon|Mike Taylor')": [Amazon.com, Mike Taylor]}
        bugs:
          - {kind: order, at: "#list li:has-text('Amazon.com')"}
      - {tap: the back button, hits: "#demo-page .ui-header a[data-rel=back]"}
      - expect: The heading says "Swipe to delete list item"
        holds: {.ui-page-active .jqm-content h1: Swipe to delete list item}

  - name: tick checkboxes
    start: /checkboxradio-checkbox/
    steps:
      - {tap: Check me, hits: "label:has-text('Check me')"}
      - expect: The "Check me" box is ticked
        holds: {"label.ui-checkbox-on:has-text('Check me')": 1}
        bugs:
          - {kind: toggle, at: "label:has-text('Check me')", classes: [ui-checkbox-on, ui-checkbox-off]}
      - {scroll_to: the I agree checkbox, hits: "label[for=checkbox-mini-0]"}
      - expect: I agree is not checked
        holds: {"label.ui-checkbox-off[for=checkbox-mini-0]": 1}
        bugs:
          - {kind: toggle, at: "label[for=checkbox-mini-0]", classes: [ui-checkbox-on, ui-checkbox-off]}
      - {tap: the I agree checkbox, hits: "label[for=checkbox-mini-0]"}
      - expect: I agree is checked
        holds: {"label.ui-checkbox-on[for=checkbox-mini-0]": 1}
        bugs:
          - {kind: toggle, at: "label[for=checkbox-mini-0]", classes: [ui-checkbox-on, ui-checkbox-off]}

  - name: flip a switch
    start: /flipswitch/
    steps:
      - expect: The first switch is off
        holds: {".ui-flipswitch:not(.ui-flipswitch-active):has(#flip-checkbox-1)": 1}
        bugs:
          - {kind: toggle, at: ".ui-flipswitch:has(#flip-checkbox-1)", classes: [ui-flipswitch-active]}
      - {tap: the first switch, hits: ".ui-flipswitch:has(#flip-checkbox-1)"}
      - expect: The first switch is on
        holds: {".ui-flipswitch-active:has(#flip-checkbox-1)": 1}
        bugs:
          - {kind: toggle, at: ".ui-flipswitch:has(#flip-checkbox-1)", classes: [ui-flipswitch-active]}
      - {tap: the switch that says Dark, hits: ".ui-flipswitch:has(#flip-checkbox-2)"}
      - expect: The switch now says Light
        holds: {".ui-flipswitch-active:has(#flip-checkbox-2)": 1}
        bugs:
          - {kind: toggle, at: ".ui-flipswitch:has(#flip-checkbox-2)", classes: [ui-flipswitch-active]}

  - name: cancel a dialog
    start: /popup/
    steps:
      - {scroll_to: the Delete page button, hits: "a[href='#popupDialog']"}
      - {tap: the Delete page button, hits: "a[href='#popupDialog']"}
      - expect: A dialog asks "Are you sure you want to delete this page?"
        holds: {"#popupDialog h3": "Are you sure you want to delete this page?"}
        bugs:
          - {kind: spinner, at: "#popupDialog .ui-content"}
      - expect: It warns that the action cannot be undone
        holds: {"#popupDialog p": This action cannot be undone.}
        bugs:
          - {kind: word, at: "#popupDialog p", old: cannot, new: can}
      - expect: The Delete button is enabled
        holds: {"#popupDialog a:text-is('Delete'):not(.ui-state-disabled)": 1}
        bugs:
          - {kind: disabled, at: "#popupDialog a:text-is('Delete')", classes: [ui-state-disabled]}
      - {tap: Cancel, hits: "#popupDialog a:text-is('Cancel')"}
      - expect: The confirmation dialog is gone
        holds: {"#popupDialog": 0}

  - name: search the songs
    start: /toolbar-fixed-forms/
    steps:
      - expect: The header says 2,146 Songs
        holds: {.ui-header h1: "2,146 Songs"}
        bugs:
          - {kind: digit, at: .ui-header h1, old: "146", new: "164"}
      - expect: The volume is 50
        holds: {.ui-footer input: "50"}
        bugs:
          - {kind: digit, at: .ui-footer input, old: "50", new: "5"}
          - {kind: sign, at: .ui-footer input, old: "50", new: "-50"}
      - {type: Phoenix, into: the song search field, hits: .ui-header .ui-input-search}
      - expect: The search field contains Phoenix
        holds: {.ui-header .ui-input-search input: Phoenix}
        bugs:
          - {kind: word, at: .ui-header .ui-input-search input, old: Phoenix, new: Phoe}
      - {tap: the clear button in the search field, hits: .ui-header .ui-input-clear}
      - expect: The search field is empty
        holds: {.ui-header .ui-input-search input: ""}
