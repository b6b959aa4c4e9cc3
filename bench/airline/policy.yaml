# Eleven rules of the airline policy in tau-bench (Sierra Research, MIT), as a model read it.
version: 1
tools:
  - {name: get_user, http: {url: "${UPSTREAM}/users/{id}"}}
  - {name: get_reservation, http: {url: "${UPSTREAM}/reservations/{id}"}}
  - {name: get_flight, http: {url: "${UPSTREAM}/flights/{number}/{date}"}}

  - name: cancel_reservation
    http: &write {method: POST, url: "${UPSTREAM}/writes"}
    input_schema: {type: object, properties: {reservation_id: {type: string}}, required: [reservation_id]}
    controls:
      facts:
        - &booking {name: booking, tool: get_reservation, inputs: {id: args.reservation_id}}
        - &legs {name: legs, for_each: facts.booking.flights, tool: get_flight, inputs: {number: item.flight_number, date: item.date}}
        - &flown {name: flown, value: "facts.legs.exists(leg, leg.status in ['landed', 'flying'])"}
      rules:
        - &owner {name: owner, when: facts.booking.user_id != auth.user_id, then: deny, reason: Not this customer's reservation}
        - {name: flown, when: facts.flown, then: deny, reason: A trip that has begun cannot be cancelled}
        - name: not_cancellable
          when: >-
            now - timestamp(facts.booking.created_at + 'Z') > duration('24h') && facts.booking.cabin != 'business'
            && facts.booking.insurance != 'yes' && !facts.legs.exists(leg, leg.status == 'cancelled')
          then: deny
          reason: After 24 hours, only a business or insured trip can be cancelled, or one that the airline cancelled

  - name: update_reservation_flights
    http: *write
    input_schema:
      type: object
      properties: {reservation_id: {type: string}, cabin: {type: string}, flights: {type: array}, payment_id: {type: string}}
      required: [reservation_id, cabin, flights]
    controls:
      facts:
        - *booking
        - *legs
        - *flown
        - {name: before, value: "facts.booking.flights.map(f, f.flight_number + f.date).distinct().sort()"}
        - {name: changed, value: "facts.before != args.flights.map(f, f.flight_number + f.date).distinct().sort()"}
        - {name: route, when: facts.changed, for_each: args.flights, tool: get_flight, inputs: {number: item.flight_number, date: item.date}}
      rules:
        - *owner
        - name: basic_economy
          when: facts.changed && facts.booking.cabin == 'basic_economy'
          then: deny
          reason: The flights of a basic economy trip cannot be changed
        - name: cabin_after_flying
          when: facts.flown && args.cabin != facts.booking.cabin
          then: deny
          reason: The cabin cannot change once the trip has begun
        - name: route
          when: >-
            facts.changed && (facts.route[0].origin != facts.booking.origin
            || !facts.route.exists(leg, leg.destination == facts.booking.destination)
            || facts.route[size(facts.route) - 1].destination
            != (facts.booking.flight_type == 'round_trip' ? facts.booking.origin : facts.booking.destination))
          then: deny
          reason: The origin, the destination and the type of trip cannot change

  - name: update_reservation_baggages
    http: *write
    input_schema:
      type: object
      properties: {reservation_id: {type: string}, total_baggages: {type: integer}, nonfree_baggages: {type: integer}, payment_id: {}}
      required: [reservation_id, total_baggages, nonfree_baggages]
    controls:
      facts:
        - *booking
        - &customer {name: customer, tool: get_user, inputs: {id: auth.user_id}}
        - {name: trip, value: facts.booking}
        - &free
          name: free_bags
          value: >-
            size(facts.trip.passengers) * ({'regular': 0, 'silver': 1, 'gold': 2}[facts.customer.membership]
            + {'basic_economy': 0, 'economy': 1, 'business': 2}[facts.trip.cabin])
      rules:
        - *owner
        - {name: fewer_bags, when: args.total_baggages < facts.booking.total_baggages, then: deny, reason: Bags cannot be removed}
        - &bag_fee
          name: bag_fee
          when: args.nonfree_baggages != math.greatest(args.total_baggages - facts.free_bags, 0)
          then: deny
          reason: nonfree_baggages must be the total less the bags that the membership and the cabin include

  - name: update_reservation_passengers
    http: *write
    input_schema: {type: object, properties: {reservation_id: {type: string}, passengers: {type: array}}, required: [reservation_id]}
    controls: {facts: [*booking], rules: [*owner]}

  - name: book_reservation
    http: *write
    input_schema:
      type: object
      properties:
        {user_id: {}, origin: {}, destination: {}, flight_type: {}, cabin: {}, flights: {}, insurance: {}, passengers: {type: array},
        payment_methods: {type: array}, total_baggages: {type: integer}, nonfree_baggages: {type: integer}}
      required: [user_id, cabin, passengers, payment_methods, total_baggages, nonfree_baggages]
    controls:
      facts: [*customer, {name: trip, value: args}, *free]
      rules:
        - &self {name: owner, when: args.user_id != auth.user_id, then: deny, reason: Not this customer's account}
        - *bag_fee
        - {name: party_size, when: size(args.passengers) > 5, then: deny, reason: A reservation has five passengers at most}
        - name: payment
          when: >-
            {'certificate': 1, 'credit_card': 1, 'gift_card': 3}.exists(kind, most,
            size(args.payment_methods.filter(method, method.payment_id.startsWith(kind))) > most)
          then: deny
          reason: Pay with one certificate, one credit card and three gift cards at most

  - name: send_certificate
    http: *write
    input_schema: {type: object, properties: {user_id: {type: string}, amount: {type: number}}, required: [user_id, amount]}
    controls:
      facts:
        - *customer
        - {name: bookings, for_each: facts.customer.reservations, tool: get_reservation, inputs: {id: item}}
        - {name: flights, value: "facts.bookings.map(booking, booking.flights).flatten()"}
        - {name: legs, for_each: facts.flights, tool: get_flight, inputs: {number: item.flight_number, date: item.date}}
        - {name: status, value: "facts.flights.transformList(i, f, [f.flight_number, f.date, facts.legs[i].status])"}
      rules:
        - *self
        - name: certificate
          when: >-
            !facts.bookings.exists(b, (facts.customer.membership != 'regular' || b.insurance == 'yes' || b.cabin == 'business')
            && {'cancelled': 100, 'delayed': 50}.exists(status, each, args.amount == each * size(b.passengers)
            && b.flights.exists(f, [f.flight_number, f.date, status] in facts.status)))
          then: deny
          reason: A certificate is 100 a passenger for a cancelled flight or 50 for a delayed one, for members, insured or business trips

agents:
  - name: airline
    tools: [cancel_reservation, update_reservation_flights, update_reservation_baggages, update_reservation_passengers,
      book_reservation, send_certificate]
