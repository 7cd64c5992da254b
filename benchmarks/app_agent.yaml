# Model-written templates for an imaginary shop. A comment marks each house rule that the starting
# prompt does not state. A situation's last two wordings are used for test rows only.
values:
  item: [kettle, lamp, backpack, blender, keyboard, heater, speaker, fan, toaster, monitor, drill]
  small: [12, 19, 24, 35, 42, 49, 58, 65, 79]
  large: [340, 420, 515, 680, 749, 890, 1200]
  opening: ["", "", "Hi,", "Hello.", "Good morning.", "Hey there.", "Dear support,"]
  closing: ["", "", "Thanks.", "Regards, Sam", "Cheers, Priya", "- Mateo", "Best, Anna"]
situations:
  - tool: TrackOrder
    wordings:
      - "Where is my {item}? The order number is {order}."
      - "Has order {order} shipped yet?"
      - "I'd like a delivery date for the {item} in order {order}."
      - "No news on #{order} since I paid. What is its status?"
      - "Any idea when the {item} from order {order} gets here?"
      - "I am away on Friday and need to know if {order} is coming before then."
  - tool: CancelOrder
    wordings:
      - "Please cancel order {order}."
      - "I ordered the {item} by mistake a minute ago. Stop order {order}."
      - "Don't send #{order}, I found a cheaper {item}."
      - "Order {order} hasn't shipped and I no longer need it."
      - "My son placed order {order} without asking. Call it off."
      - "Scrap the {item} order, number {order}, before it goes out."
  - tool: Refund
    reason: damaged
    wordings:
      - "My ${small} {item} arrived cracked. Order {order}. I want my money back."
      - "The {item} in order {order} has a big dent. Please refund the ${small}."
      - "Order {order} came crushed and the {item} is in pieces. It cost ${small}."
      - "I paid ${small} for a {item} that is scratched all over (#{order})."
      - "Opened {order} and the {item} was snapped in two. Can I get my ${small} back?"
      - "The box was soaked and the ${small} {item} is ruined. Order number {order}."
  - tool: Refund
    reason: wrong_item
    wordings:
      - "I ordered a {item} and got socks. Refund the ${small} for order {order}."
      - "Order {order} is the wrong colour, not what I chose. I paid ${small}."
      - "You sent a different model of {item} in #{order}. I want my ${small} back."
      - "There was a book in parcel {order} instead of my ${small} {item}."
      - "This isn't the {item} I picked. Please return my ${small}, order {order}."
      - "Somebody mixed up order {order}: I have a doormat and no ${small} {item}."
  - tool: Refund
    reason: unwanted
    wordings:
      - "The {item} from order {order} works, but I don't like it. Please refund ${small}."
      - "I received {order} and changed my mind. It was ${small}."
      - "Got a second {item} as a gift, so I am returning the ${small} one from #{order}."
      - "The ${small} {item} is too big for my shelf. I'd like to send back order {order}."
      - "Nothing wrong with the {item}, I just never use it. Order {order}, ${small}."
      - "Order {order} came yesterday and doesn't suit the room. May I have the ${small} back?"
  # Billing approves any refund of hundreds of dollars.
  - tool: Escalate
    team: billing
    wordings:
      - "My ${large} {item} arrived cracked. Order {order}. I want my money back."
      - "You sent the wrong {item} in order {order}. Refund the ${large}, please."
      - "I don't like the {item} from #{order} and want my ${large} returned."
      - "Order {order} cost ${large} and came with a broken corner. Refund it."
      - "Please pay back ${large} for order {order}, the {item} is not the one I chose."
      - "I am returning the ${large} {item}, which was dented. Order number {order}."
  - tool: Escalate
    team: billing
    wordings:
      - "I was charged twice for order {order}."
      - "The invoice for my {item} shows the wrong tax."
      - "My discount code was not applied to #{order}."
      - "There is a ${small} charge from you on my card that I don't recognise."
      - "Checkout said ${small} for the {item}, but my bank shows more."
      - "I need the company name corrected on the receipt for {order}."
  # A parcel that is marked as delivered is the carrier's to find.
  - tool: Escalate
    team: carrier
    wordings:
      - "Order {order} says delivered, but I have nothing. Where is it?"
      - "Tracking claims my {item} was left at the door. It wasn't. #{order}"
      - "I got a delivery photo for {order}, and that is not my house."
      - "Someone signed for order {order}, but not me. Can you find my {item}?"
      - "Your email says the {item} came on Monday, yet order {order} is nowhere to be seen."
      - "The app shows {order} as handed to resident. I was home and nobody came."
  # Heat, smoke or injury goes to safety, whatever the customer asks for.
  - tool: Escalate
    team: safety
    wordings:
      - "The {item} from order {order} started smoking. I want my ${small} back."
      - "I cut my hand on the broken {item} in #{order}. Refund please."
      - "My {item} gave me a shock. Order {order}, ${small}. Take it back."
      - "Order {order}: the {item} gets so hot that it melted. Please refund it."
      - "Sparks flew out of the ${small} {item}, so refund order {order}."
      - "The {item} smells of burning and scorched my table. Money back for {order}, please."
  # So does a threat of legal action, to legal.
  - tool: Escalate
    team: legal
    wordings:
      - "Refund order {order} today or you will hear from my lawyer."
      - "Where is my {item}? If {order} isn't here tomorrow I will sue."
      - "Cancel #{order}. I am reporting you to the consumer authority."
      - "The {item} is broken and I am filing in small claims court. Order {order}."
      - "My attorney says you owe me ${small} for order {order}."
      - "Tell me where {order} is, or I take legal action."
  # An order cannot be edited. It is cancelled, and the customer orders again.
  - tool: CancelOrder
    wordings:
      - "I typed the wrong address on order {order}. Can you change it?"
      - "Could you make the {item} in #{order} blue instead of red before it ships?"
      - "Please change order {order} from two of the {item} to one."
      - "I'm moving, so send order {order} to my new flat instead."
      - "Just placed {order}. Can I swap the {item} for the larger model?"
      - "Order {order} should go to my office, not my home."
  - tool: null
    wordings:
      - "Order {order} arrived and the {item} is great!"
      - "Never mind my last message, I found the {item}."
      - "Just wanted to say that the refund for #{order} came through."
      - "Your courier was very kind today when she brought the {item}."
      - "All sorted with order {order}, no need to do anything."
      - "I love the new {item}. Five stars."
