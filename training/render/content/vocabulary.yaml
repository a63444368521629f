# Pools of English phrases, separated by bars. "@name" gives an icon, and "@" before an emoji a picture.
toggles: >-
  Wi-Fi @wifi|Bluetooth @bluetooth|Airplane mode @plane|Dark mode @moon|Notifications @bell|Location @location|
  Mobile data @signal|Do not disturb @moon|Auto-rotate @refresh|Battery saver @battery|Vibrate on ring @phone|
  Sound @volume|Read receipts @check|Auto-play videos @play|Download over Wi-Fi only @download|Sync contacts @refresh|
  Two-step verification @shield|Unlock with fingerprint @lock|Show previews @eye|Email updates @mail|Weekly summary @chart|
  Personalised ads @tag|Share usage data @share|Private account @lock|Automatic backups @cloud|Keep screen on @sun|
  Haptic feedback|Large text|Reduce motion|High contrast|Use 24-hour time @clock|Save to gallery @image|Offline mode @cloud|
  Price alerts @bell|Round up purchases @card|Contactless payments @card|Show online status @person|Spell check|
  Crash reports|Background refresh @refresh|Allow comments @chat|Subtitles|Shuffle @shuffle|Data saver|Hotspot @wifi|
  Microphone @mic|Camera @camera|Daily reminder @alarm|Hide balance @eye_off|Include cutlery|Gift wrap @gift|Auto-renew|
  Remember me|Open links in app @link|Confirm before deleting @delete|Show hidden files @folder|Night light @moon
pages: >-
  Account @person|Privacy @lock|Security @shield|Language @globe|Storage @folder|Help @help|About @info|Appearance @sun|
  Payment methods @card|Addresses @location|Orders @bag|Subscriptions @refresh|Devices @phone|Downloads @download|
  Blocked users @person|Terms of service @file|Send feedback @chat|Invite friends @people|Rate this app @star|
  Favourites @heart|History @clock|Saved items @bookmark|Accessibility @eye|Backup and restore @cloud|Change password @key|
  Contact support @mail|Licences @file|Data usage @chart|Coupons @tag|Wallet @wallet|Photos @image|Calendar @calendar|
  Notifications @bell|Sounds @volume|Battery @battery|Linked accounts @link|Export data @upload|Settings @settings|
  Trash @delete|Archive @archive|Reports @flag|Rewards @gift|Home @home|Messages @chat|Music @music|Videos @video
sections: >-
  General|Account|Display|Privacy|Advanced|Network|Preferences|Support|Other|Recent|Today|Yesterday|This week|Details|
  Recommended|Popular|Overview|Summary|Nearby|Upcoming|Pinned|Security|Playback|Delivery|Payment|More|For you
options: >-
  Automatic|Never|Always|Daily|Weekly|Monthly|Light|Dark|System default|Small|Medium|Large|Low|High|Everyone|Friends|
  Only me|Standard|Express|Pickup|Newest first|Oldest first|Lowest price|Top rated|Metric|Imperial|Manual|None|Custom|
  English|Spanish|French|German|Cash|Credit card|Bank transfer|Economy|Business|15 minutes|1 hour|Default|On|Off
tabs: >-
  All|Active|Done|Day|Week|Month|Year|Posts|Photos|Videos|Reviews|Details|Unread|Sent|Drafts|Income|Expenses|Open|Closed|
  Upcoming|Past|Map|List|Following|Trending|Albums|Artists|Songs|Delivery|Pickup|Overview|History|Stats|Shared|Recent
destinations: >-
  Search @search|Explore @compass|Library @book|Profile @person|Settings @settings|Cart @cart|Inbox @mail|Saved @bookmark|
  Activity @bell|Wallet @wallet|Chats @chat|Calendar @calendar|Stats @chart|Map @map|Favourites @heart|Orders @bag|
  More @more_horizontal|Files @folder|Photos @image|Calls @phone|People @people|Account @person|History @clock
chips: >-
  Vegan|Open now|Free delivery|On sale|In stock|Nearby|Top rated|New|Italian|Sushi|Coffee|Outdoor|Family|Work|Travel|
  Health|Sports|Music|News|Science|Design|Under 30 min|Pet friendly|Parking|Breakfast|Remote|Unread|Starred|Red|Blue
actions: >-
  Save @check|Continue @forward|Next @forward|Done @check|Apply|Submit|Share @share|Edit @edit|Delete @delete|Add @add|
  Download @download|Upload @upload|Send @send|Copy @copy|Rename @edit|Archive @archive|Refresh @refresh|Retry @refresh|
  Get started|Learn more @info|Book now @calendar|Subscribe @bell|Follow @add|Upgrade @star|Confirm @check|Reset|Skip|
  Add to cart @cart|Buy now @bag|View details|Track order @location|Save changes|Report @flag|Print @print|Move @folder|
  Sign out @logout|Call @phone|Message @chat|Transfer @send|Top up @add|Scan code @qr|Install @download|Start @play|
  Clear all|Select all|Export @upload|Import @download|Join|Connect @link|Check for updates @refresh|Take photo @camera
dismissals: Cancel|Not now|Close|Back|No thanks|Later|Dismiss|Keep editing|No
confirmations: OK|Yes|Delete|Allow|Confirm|Continue|Discard|Save|Remove|Got it|Turn on|Done
checkouts: Place order|Checkout|Pay now|Confirm and pay|Continue to payment|Complete purchase|Buy now
warnings: Delete account|Sign out|Remove device|Clear history|Sale|Live|Last one|Cancel subscription|Block|Ends today
levels: Volume @volume|Brightness @sun|Text size|Distance @location|Speed|Sensitivity|Bass @music|Opacity|Zoom @search|Quality
summaries: >-
  Uses less data when you are away from home|Applies to every device on this account|Last updated a moment ago|
  Only people you follow can see this|Recommended for most people|You can change this at any time|May use more battery|
  Get a reminder before it starts|Keep a copy in the cloud|Manage what others can see|Tap to choose another|
  Shown on your lock screen|Helps us improve the app|Needs a restart|Connected|Not set|Ask every time|
  Free on orders over the minimum|Arrives in two to four working days|Takes effect from your next bill
paragraphs: >-
  We keep your data on this device unless you choose to back it up. You can export or erase it whenever you like.|
  Made from recycled materials and built to last, it folds flat and fits in a carry-on bag.|
  Your trial ends soon. Choose a plan to keep your projects, history and shared folders.|
  Follow the river path for about an hour, then climb through the woods to the old tower for a view of the valley.|
  Enter the address that you signed up with, and we will send you a link to set a new password.|
  Stir the onions over a low heat until soft, add the rice, and pour in the stock a little at a time.|
  This version starts faster, adds a compact layout and lets you pin your favourite lists.|
  Items stay here for thirty days. After that they are removed from all of your devices.|
  Bright rooms, friendly staff and a short walk to the station. We would happily stay again.
errors: >-
  Something went wrong. Please try again.|Payment failed|No internet connection|Could not load your data|Your card was declined|
  Unable to reach the server|Error 500: internal server error|Upload failed|Your session has expired|Wrong email or password|
  The request timed out|We couldn't save your changes|Sync failed. Check your connection.|Access denied|
  This file is too large to send|Insufficient funds|An unexpected error occurred|That code is not valid|Can't play this video
field_errors: >-
  This field is required|That doesn't look right|Invalid format|Too short|Please check this entry|Enter a valid value|
  Already in use|Contains characters that are not allowed|This entry was not accepted
notices: >-
  Your changes have been saved|A new version is available|Payment received. Thank you!|Your order is on its way|
  Free delivery this weekend|You are all caught up|Backup complete|Verify your email to unlock more features|
  Your profile is now public|Tip: swipe a row to archive it|Welcome back!|Prices include tax|No errors found
toasts: >-
  Saved|Copied to clipboard|Message sent|Added to cart|Item deleted|Moved to archive|Download started|Settings updated|
  Link copied|Alarm set|Added to favourites|Photo uploaded|Back online|Reminder created
questions: >-
  Delete this item?|Discard changes?|Sign out?|Allow notifications?|Remove from list?|Cancel this order?|Leave this group?|
  Use your location?|Clear all history?|Update now?|Empty the trash?|Save as draft?|End workout?
empty: Nothing here yet|No results|Your cart is empty|No messages|No saved items|All done for today|No upcoming trips
products: >-
  Coffee @☕|Pizza @🍕|Apples @🍎|Bread @🍞|Milk @🥛|Cheese @🧀|Salad @🥗|Headphones @🎧|Backpack @🎒|Shoes @👟|Watch @⌚|
  Book @📕|Green tea @🍵|Veggie burger @🍔|Chicken ramen @🍜|Salmon sushi set @🍣|Butter croissant @🥐|Ripe avocados @🥑|
  Strawberries @🍓|Orange juice @🍊|Chocolate cake @🍰|Fish tacos @🌮|French fries @🍟|Free-range eggs @🥚|Bananas @🍌|
  Cotton T-shirt @👕|Slim jeans @👖|Rain jacket @🧥|Wool socks @🧦|Sunglasses @🕶|Baseball cap @🧢|Leather handbag @👜|
  Desk lamp @💡|Wireless keyboard @⌨|Laptop 14" @💻|Compact camera @📷|Game controller @🎮|Folding umbrella @☂|
  Potted cactus @🌵|Scented candle @🕯|Oak chair @🪑|City bike @🚲|Football @⚽|Acoustic guitar @🎸|Teddy bear @🧸|Tent for two @⛺
variants: Small|Medium|Large|Black|White|Blue|500 g|1 L|Pack of 6|Size 42|Extra cheese|No onions|Organic|In stock|Gift box
charges: Delivery fee|Tax|Service fee|Shipping|Tip|VAT|Packaging|Insurance|Booking fee
spending: >-
  Groceries @cart|Rent @home|Taxi @car|Restaurant @bag|Electricity @bolt|Pharmacy @heart|Corner Market @cart|City Transit @car|
  Harbour Café @bag|Streaming plan @play|Gym membership @heart|Phone bill @phone|Cash withdrawal @wallet|Fuel @car|
  Bookshop @book|Airline tickets @plane|Water bill @drop|Cinema @video|Insurance @shield|Parking @car|Hardware store @bag
income: Salary @wallet|Refund @refresh|Interest @chart|Transfer @send|Cashback @gift|Invoice paid @file|Deposit @download
accounts: Balance|Available balance|Current account|Savings|Total spent|Net worth|Budget left
stats: >-
  Steps|Orders|Followers|Following|Posts|Calories|Points|Visitors|Downloads|Reviews|Tasks|Sessions|Likes|Streak|Trips|
  Open tickets|Workouts|Views|Members|Wins
facts: >-
  Distance @km|Weight @kg|Duration @min|Storage @GB|Battery @%|Heart rate @bpm|Speed @km/h|Energy @kWh|Height @cm|
  Protein @g|Progress @%|Water @ml|File size @MB|Temperature @°C|Elevation @m
statuses: Delivered|Pending|Paid|Shipped|Active|Cancelled|Processing|Confirmed|Draft|Completed|Scheduled
cities: >-
  London|Paris|Berlin|Madrid|Tokyo|Seoul|Cairo|Mumbai|Lisbon|Oslo|Toronto|Chicago|Sydney|Nairobi|Lima|Vienna|Dublin|
  Helsinki|Singapore|San Diego|Rome|Prague|Denver|Auckland
skies: Sunny @sun|Cloudy @cloud|Rain @rain|Snow @snow|Clear night @moon|Windy @wind|Thunderstorms @bolt
alarms: Wake up|Work|Gym|Medicine|Weekdays|Every day|Weekend|School run|Nap|Tomorrow|Stand-up
contacts: >-
  Family|Support|Work|Friends|Mum|Dad|Design team|Book club|Front desk|Landlord|Dentist|Coach|Billing|Neighbours|
  Travel desk|Newsletter|Courier|Running group|Study group|Reception|Payroll|Library
messages: >-
  Are we still on for tonight?|On my way!|Sounds good|Can you send me the address?|Running ten minutes late, sorry|Thanks a lot|
  I left the keys under the mat|Did you see the photos?|Let's talk tomorrow morning|Yes|The parcel has just arrived|
  What time does it start?|Happy birthday!|I'll bring dessert|Call me when you land|Nice, that worked|See you there|
  Could we move it to Friday afternoon instead?|No problem|How was the trip?
subjects: >-
  Your receipt|Meeting notes|Invitation: quarterly review|Your order has shipped|Weekend plans|Invoice for March|
  Reset your password|Welcome aboard|Lease renewal|Flight confirmation|Draft for review|Photos from the trip|Timesheet reminder
tasks: >-
  Buy milk|Water the plants|Book a table|Pay the rent|Renew passport|Call the bank|Pack for the trip|Finish the report|
  Walk the dog|Take out the bins|Back up the laptop|Order printer ink|Stretch|Read a chapter|Return library books|Plan meals
events: Team lunch|Dentist|Yoga class|Project review|Flight home|Piano lesson|Dinner|Car service|Interview|Football practice
songs: >-
  Paper Lanterns|Slow Tide|Northbound|Glass Garden|After the Rain|Midnight Tram|Open Fields|Second Wind|Copper Sky|
  Quiet Engines|Morning Mix|Long Way Round|Harbour Lights|Deep Focus
genres: Jazz|Acoustic|Classical|Electronic|Indie rock|Podcast|Ambient|Soul|Live session|Piano
headlines: >-
  Ten quiet beaches worth the drive|How to sleep better in summer|The city opens a new cycle route|A beginner's guide to sourdough|
  Markets steady ahead of the rate decision|Why houseplants lose their leaves|Five stretches for desk workers|
  Night trains are making a comeback|What to cook this week|Home side wins in extra time
files: >-
  Budget.xlsx @file|Holiday.jpg @image|Notes.txt @file|Contract.pdf @file|Documents @folder|Recording.m4a @music|Demo.mp4 @video|
  Backup.zip @archive|Screenshots @folder|Slides.pptx @file|Invoice-204.pdf @file|Projects @folder|IMG_4821.png @image
links: Terms of service|Privacy policy|Learn more|Contact support|Sign up|Help|Cookie settings|View details
lead_ins: >-
  By continuing you accept our|For details, see the|Need a hand?|New here?|We handle your data as set out in the|Questions?
endings: before you go on.|at any time.|for this service.|and try it today.
