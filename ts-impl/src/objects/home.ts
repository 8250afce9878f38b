import type { Outcome } from "../calls/outcome.js";
import type { Environment } from "../core/environment.js";
import type { Executor } from "../execution/executor.js";
import type { Location } from "../location/location.js";
import type { Capacity, ObjectKind } from "../location/store.js";
import type { MeshNode } from "../mesh/mesh-node.js";
import type { ActivationLimit } from "./activation-limit.js";
import type { Follower } from "./follower.js";
import type { Join } from "./join.js";
import type { Letter } from "./letter.js";
import type { Cause } from "./cause.js";
import type { JoinRequest, LiveObject } from "./live-object.js";
import type { ObjectType } from "./object-type.js";
import type { Residents } from "./residents.js";
import type { SessionLink } from "./session-link.js";
import type { TopicIndex } from "./topic-index.js";

/** Takes an Actor to a Spot on another node. */
export interface JoinMover {
  /**
   * @param releaseGate - To be called once nothing else can start on the Actor, whose gate is held until then.
   * @param ended - Called, ahead of its next message, unless the Actor has gone.
   */
  join(
    actor: LiveObject,
    join: Join,
    releaseGate: () => void,
    ended: (failure: Outcome | undefined) => void,
  ): Promise<void>;
}

/** The object server that an object lives on, as its parts see it. */
export interface Home {
  readonly env: Environment;
  readonly executor: Executor;
  readonly location: Location;
  readonly residents: Residents;
  readonly follower: Follower;
  readonly mover: JoinMover;
  readonly sessions: SessionLink;
  readonly node: MeshNode;
  readonly activations: ActivationLimit;
  readonly topics: TopicIndex;
  /** It is there from before the node listens. */
  readonly entry: LiveObject;
  typeOf(kind: ObjectKind, name: string | undefined): ObjectType | undefined;
  capacityFor(type: ObjectType): Capacity;
  /** Takes a letter to its object, or brings the object up, or parks the letter. */
  dispatch(letter: Letter): void;
  /** Ends an object once its slot is free. */
  end(object: LiveObject, reason: "destroyed" | "idle", cause?: Cause): void;
  /** Carries out a join or a leave. It is called with the Actor's gate held, and leaves that gate. */
  join(actor: LiveObject, request: JoinRequest): void;
}
